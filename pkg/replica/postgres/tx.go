package postgres

import (
	"context"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// tx implements replica.Tx.
type tx struct {
	*connection
	encoder *encoder
	// heldItems has the hash of the items of each row that the last Lookup found.
	heldItems map[string]uint64
	// stagedContent has the content digests of the last batch of Differences, whose JSON is not in the server's bytes.
	stagedContent map[string]contract.Digest
	// adopted says that the stage has become the tables.
	adopted bool
}

// attempt runs some statements in a savepoint, and undoes them if they fail or say so.
func (x *tx) attempt(ctx context.Context, statements func() (keep bool, err error)) (kept bool, err error) {
	if err := x.exec(ctx, "SAVEPOINT attempt"); err != nil {
		return false, err
	}
	keep, err := statements()
	if keep && err == nil {
		return true, x.exec(ctx, "RELEASE attempt")
	}
	if x.conn.IsClosed() {
		return false, err
	}
	if err := x.exec(ctx, "ROLLBACK TO attempt; RELEASE attempt"); err != nil {
		return false, err
	}
	return false, err
}

// The ids come from a subquery, so that the planner does not spend time on each of them.
const heldVersions = `WITH wanted AS MATERIALIZED (SELECT unnest($1::text[]))
	SELECT id, 'row', coalesce(version, 0), false, checksum FROM @orders WHERE id = ANY (ARRAY(TABLE wanted))
	UNION ALL SELECT id, 'tombstone', version, true, NULL FROM @orderfeed_tombstones WHERE id = ANY (ARRAY(TABLE wanted))
	UNION ALL SELECT id, 'exception', version, deleted, NULL FROM @orderfeed_exceptions WHERE id = ANY (ARRAY(TABLE wanted))`

func (x *tx) Lookup(ctx context.Context, ids []string) ([]replica.Held, error) {
	held := make([]replica.Held, len(ids))
	byID := make(map[string]*replica.Held, len(ids))
	for i, id := range ids {
		byID[id] = &held[i]
	}
	x.heldItems = make(map[string]uint64, len(ids))
	var id, kind string
	var version int64
	var deleted bool
	var sum []byte
	err := x.each(ctx, heldVersions, []any{ids}, []any{&id, &kind, &version, &deleted, &sum}, func() error {
		switch h := byID[id]; kind {
		case "row":
			h.HasRow, h.RowVersion = true, version
			x.heldItems[id] = readChecksum(sum).items
		case "tombstone":
			h.TombstoneVersion = version
		default:
			h.RefusedVersion, h.RefusedDeletion = version, deleted
		}
		return nil
	})
	return held, err
}

func (x *tx) SaveTombstones(ctx context.Context, deletions []replica.Record) error {
	if len(deletions) == 0 {
		return nil
	}
	ids, versions := make([]string, len(deletions)), make([]int64, len(deletions))
	for i, deletion := range deletions {
		ids[i], versions[i] = deletion.ID, deletion.Version
	}
	return x.exec(ctx, `INSERT INTO @orderfeed_tombstones (id, version) SELECT unnest($1::text[]), unnest($2::bigint[])
		ON CONFLICT (id) DO UPDATE SET version = excluded.version`, ids, versions)
}

func (x *tx) SaveExceptions(ctx context.Context, exceptions []replica.Exception) error {
	if len(exceptions) == 0 {
		return nil
	}
	return x.exec(ctx, `INSERT INTO @orderfeed_exceptions (id, version, deleted, cause)
		SELECT id, version, deleted IS TRUE, cause FROM jsonb_to_recordset($1) e (id text, version bigint, deleted boolean, cause text)
		ON CONFLICT (id) DO UPDATE SET version = excluded.version, deleted = excluded.deleted, cause = excluded.cause`, exceptions)
}

func (x *tx) DeleteExceptions(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return x.exec(ctx, "DELETE FROM @orderfeed_exceptions WHERE id = ANY ($1)", ids)
}

func (x *tx) ClearTombstonesAndExceptions(ctx context.Context) error {
	return x.exec(ctx, "DELETE FROM @orderfeed_exceptions; DELETE FROM @orderfeed_tombstones")
}

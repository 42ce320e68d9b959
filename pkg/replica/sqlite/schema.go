package sqlite

import (
	"context"
	"fmt"
	"hash/crc32"
	"unsafe"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// format is the version of the tables below. It is kept in one of them, which leaves user_version to the migrations
// of those who add their own. Format 1 had no column needs_sweep, and left deleted values in the file.
const format = 2

// orderColumns defines both orders and the staging table, which may take its place.
const orderColumns = `(id TEXT NOT NULL PRIMARY KEY, version INTEGER NOT NULL, data TEXT NOT NULL, checksum INTEGER)`

const needsSweep = "needs_sweep INTEGER NOT NULL DEFAULT 0"

const ownTables = `
CREATE TABLE IF NOT EXISTS orders ` + orderColumns + `;
CREATE TABLE IF NOT EXISTS orderfeed_state (format INTEGER NOT NULL, checkpoint TEXT NOT NULL, ` + needsSweep + `);
CREATE TABLE IF NOT EXISTS orderfeed_tombstones (id TEXT PRIMARY KEY, version INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS orderfeed_exceptions (
	id TEXT PRIMARY KEY, version INTEGER NOT NULL, deleted INTEGER NOT NULL, cause TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS orderfeed_runs (id TEXT NOT NULL PRIMARY KEY, started_at TEXT NOT NULL, record TEXT NOT NULL)`

// Large pages make a load cheaper, and small ones a single update. FULL syncs each commit to disk. With
// legacy_alter_table, renaming a table leaves users' views alone. secure_delete overwrites what is deleted.
const settings = `
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA cache_size = -32768;
PRAGMA wal_autocheckpoint = 16384;
PRAGMA journal_size_limit = 268435456;
PRAGMA secure_delete = ON;
PRAGMA legacy_alter_table = ON`

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksum lets an audit notice edited data without asking the server. The unsafe conversion avoids copying
// every order.
func checksum(data string) int64 {
	return int64(int32(crc32.Checksum(unsafe.Slice(unsafe.StringData(data), len(data)), castagnoli)))
}

// prepare checks that the file may be used before it changes anything, and then adds the tables that it lacks.
func (t *Target) prepare(ctx context.Context) error {
	var hasState, hasOrders, hasStage bool
	const tables = `SELECT count(*) FILTER (WHERE name = 'orderfeed_state'),
		count(*) FILTER (WHERE lower(name) = 'orders' AND type != 'trigger'),
		count(*) FILTER (WHERE name = 'orderfeed_staging') FROM sqlite_schema`
	err := t.conn.QueryRowContext(ctx, tables).Scan(&hasState, &hasOrders, &hasStage)
	if err != nil {
		return fmt.Errorf("reading its schema: %w", err)
	}
	var at replica.Checkpoint
	found := format
	if hasState {
		if err := t.conn.QueryRowContext(ctx, "SELECT format FROM orderfeed_state").Scan(&found); err != nil {
			return fmt.Errorf("reading its format: %w", err)
		}
		if found != format && found != 1 {
			return fmt.Errorf("it has format %d, and this release knows format %d; use a later release", found, format)
		}
		at, err = t.Checkpoint(ctx)
		if err != nil {
			return err
		}
	} else if hasOrders {
		return ErrForeign
	}
	if err := t.exec(ctx, settings); err != nil {
		return fmt.Errorf("setting its options: %w", err)
	}
	// A table that was dropped by hand is loaded again.
	if !hasOrders {
		at = replica.Checkpoint{ServerID: at.ServerID, Tenant: at.Tenant}
	}
	if !hasStage {
		at.Load = nil
	}
	if found == 1 {
		// Only a rewrite removes the old rows that lie in free pages and between other rows.
		if err := t.exec(ctx, "VACUUM"); err != nil {
			return fmt.Errorf("rewriting it for format %d, which needs free disk space of twice its size: %w", format, err)
		}
	}
	return t.transact(ctx, func() (replica.Checkpoint, error) {
		statements := ownTables
		switch {
		case !hasState:
			statements += fmt.Sprintf("; INSERT INTO orderfeed_state VALUES (%d, '', 0)", format)
		case found == 1:
			statements += fmt.Sprintf("; ALTER TABLE orderfeed_state ADD %s; UPDATE orderfeed_state SET format = %d, needs_sweep = 1",
				needsSweep, format)
		}
		if err := t.exec(ctx, statements); err != nil {
			return at, fmt.Errorf("adding its tables: %w", err)
		}
		if err := t.completeViews(ctx); err != nil {
			return at, fmt.Errorf("adding its views: %w", err)
		}
		return at, t.findTraces(ctx)
	})
}

package postgres

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

const (
	// rowsPerFetch bounds the memory of a batch of differences, even of the largest orders.
	rowsPerFetch = 32
	// A batch ends once it has either.
	batchRows  = 1000
	batchBytes = 4 << 20
)

// Each query gives: id, version, data, checksum, whether deleted, whether orders has it.
const (
	goneRows = `SELECT id, coalesce((SELECT version FROM @orders WHERE id = o.id), 0), '', NULL::bytea, true, true
		FROM (SELECT id FROM @orders UNION SELECT order_id FROM @order_items) o
		WHERE NOT EXISTS (SELECT FROM @orderfeed_staging s WHERE s.id = o.id)
		AND NOT EXISTS (SELECT FROM @orderfeed_staging_refused r WHERE r.id = o.id)`
	refusedRows = `SELECT id, version, data, NULL::bytea, false, EXISTS (SELECT FROM @orders o WHERE o.id = r.id)
		FROM @orderfeed_staging_refused r`
)

var changedRows = fmt.Sprintf(`SELECT s.id, s.version, s.data::text, s.checksum, false, o.id IS NOT NULL
	FROM @orderfeed_staging s LEFT JOIN @orders o ON o.id = s.id
	LEFT JOIN (
		SELECT DISTINCT order_id FROM @orderfeed_staging_items a FULL JOIN @order_items b USING (order_id, line) WHERE %s
	) other_items ON other_items.order_id = s.id
	WHERE other_items.order_id IS NOT NULL OR %s`, differ("a", "b", itemsTable.columns), differ("s", "o", ordersTable.columns))

func (x *tx) Differences(ctx context.Context) iter.Seq2[[]replica.Change, error] {
	return func(yield func([]replica.Change, error) bool) {
		var err error
		queries := []string{refusedRows}
		if !x.adopted {
			queries = []string{goneRows, changedRows, refusedRows}
			err = x.exec(ctx, keysOfStage()+"ANALYZE @orderfeed_staging (id), @orderfeed_staging_items (order_id, line)")
		}
		for _, query := range queries {
			if err == nil {
				err = x.eachBatch(ctx, query, func(batch []replica.Change) bool { return yield(batch, nil) })
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

// eachBatch reads through a cursor, which does not see what the caller writes between batches.
func (x *tx) eachBatch(ctx context.Context, query string, visit func([]replica.Change) bool) error {
	if err := x.exec(ctx, "DECLARE differences NO SCROLL CURSOR FOR "+query); err != nil {
		return err
	}
	for {
		batch, err := x.fetchBatch(ctx)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return x.exec(ctx, "CLOSE differences")
		}
		if !visit(batch) {
			return errStopped
		}
	}
}

func (x *tx) fetchBatch(ctx context.Context) (batch []replica.Change, err error) {
	x.stagedContent = map[string]contract.Digest{}
	var c replica.Change
	var sum []byte
	into := []any{&c.ID, &c.Version, &c.Data, &sum, &c.Deleted, &c.HasRow}
	for bytes := 0; len(batch) < batchRows && bytes < batchBytes; {
		before := len(batch)
		err := x.each(ctx, fmt.Sprintf("FETCH %d differences", rowsPerFetch), nil, into, func() error {
			batch = append(batch, c)
			bytes += len(c.Data)
			if sum != nil {
				x.stagedContent[c.ID] = readChecksum(sum).content
			}
			return nil
		})
		if err != nil || len(batch) < before+rowsPerFetch {
			return batch, err
		}
	}
	return batch, nil
}

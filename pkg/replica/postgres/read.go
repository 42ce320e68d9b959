package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// allRows reads each order with its item rows. Item rows without an order come last, as an order without data.
var allRows = fmt.Sprintf(`SELECT id, coalesce(version, 0), checksum, record_send(ROW(%s)),
		(SELECT string_agg(record_send(ROW(%s)), '' ORDER BY line) FROM @order_items i WHERE order_id = o.id)
	FROM @orders o WHERE NOT EXISTS (SELECT FROM @orderfeed_exceptions e WHERE e.id = o.id)
	UNION ALL SELECT order_id, 0, NULL, NULL, NULL FROM (%s) strays
	WHERE NOT EXISTS (SELECT FROM @orderfeed_exceptions e WHERE e.id = order_id)`,
	names("o.", ordersTable.columns), names("i.", itemsTable.columns),
	"SELECT DISTINCT order_id FROM @order_items i WHERE NOT EXISTS (SELECT FROM @orders WHERE id = i.order_id)")

var errStopped = errors.New("the caller has stopped reading")

// Rows implements replica.Target. A row is sound if its data gives the same checksum, columns and item rows again.
func (t *Target) Rows(ctx context.Context) iter.Seq2[replica.Row, error] {
	return func(yield func(replica.Row, error) bool) {
		c, err := t.connected(ctx)
		if err != nil {
			yield(replica.Row{}, err)
			return
		}
		var row replica.Row
		var sum, orderRecord, itemRecords []byte
		var order, items tuples
		again := newEncoder()
		err = c.each(ctx, allRows, nil, []any{&row.ID, &row.Version, &sum, &orderRecord, &itemRecords}, func() error {
			order, items = order[:0].appendRecords(orderRecord), items[:0].appendRecords(itemRecords)
			row.Content = readChecksum(sum).content
			again.reset()
			_, err := again.add(row.ID, dataOf(order), row.Content)
			row.Edited = err != nil || !bytes.Equal(again.orders, order) || !bytes.Equal(again.items, items)
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(replica.Row{}, err)
		}
	}
}

// dataOf gives the JSON in a row of the orders, or nil if it has none.
func dataOf(order tuples) []byte {
	const lengthAndVersion = 5
	for i, value := range order.values() {
		if i == dataColumn && len(value) > lengthAndVersion {
			return value[lengthAndVersion:]
		}
	}
	return nil
}

// CountRows implements replica.Target.
func (t *Target) CountRows(ctx context.Context) (count int64, err error) {
	c, err := t.connected(ctx)
	if err != nil {
		return 0, err
	}
	err = c.scan(ctx, `SELECT (SELECT count(*) FROM @orders) -
		(SELECT count(*) FROM @orders WHERE id = ANY (ARRAY(SELECT id FROM @orderfeed_exceptions)))`, nil, &count)
	return count, err
}

// Exceptions implements replica.Target.
func (t *Target) Exceptions(ctx context.Context) (all []replica.Exception, err error) {
	c, err := t.connected(ctx)
	if err == nil {
		const list = "SELECT id, version, deleted, cause FROM @orderfeed_exceptions ORDER BY id"
		var e replica.Exception
		err = c.each(ctx, list, nil, []any{&e.ID, &e.Version, &e.Deleted, &e.Cause}, func() error {
			all = append(all, e)
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("reading the replica's exceptions: %w", err)
	}
	return all, nil
}

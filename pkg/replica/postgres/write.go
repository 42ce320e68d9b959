package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

// given selects the rows that a statement gets as an array for each column.
func (t table) given() string {
	arrays := make([]string, len(t.columns))
	for i, c := range t.columns {
		arrays[i] = fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, c.sqlType.name, c.quoted())
	}
	return "SELECT " + strings.Join(arrays, ", ")
}

var (
	insertOrders = fmt.Sprintf("INSERT INTO @orders (%s) %s", names("", ordersTable.columns), ordersTable.given())
	updateOrders = fmt.Sprintf("UPDATE @orders o SET (%s) = (%s) FROM (%s) n WHERE o.id = n.id",
		names("", ordersTable.values()), names("n.", ordersTable.values()), ordersTable.given())
	// An item row that stays the same is not written, and one that changes keeps the columns that users added.
	upsertItems = fmt.Sprintf("INSERT INTO @order_items AS i (%s) %s ON CONFLICT (%s) DO UPDATE SET (%s) = (%s) WHERE %s",
		names("", itemsTable.columns), itemsTable.given(), names("", itemsTable.key()),
		names("", itemsTable.values()), names("excluded.", itemsTable.values()), differ("i", "excluded", itemsTable.values()))
)

const (
	deleteOtherItems = `DELETE FROM @order_items USING unnest($1::text[], $2::bigint[]) kept (id, lines)
		WHERE order_id = kept.id AND line NOT BETWEEN 1 AND kept.lines`
	deleteOrders = "DELETE FROM @orders WHERE id = ANY ($1)"
	anyOrder     = "SELECT EXISTS (SELECT FROM @orders WHERE id = ANY ($1))"
	// Users' deferred constraints are checked once both tables are written, while a refusal can still be undone alone.
	deferChecks = "SET CONSTRAINTS ALL DEFERRED"
	checkNow    = "SET CONSTRAINTS ALL IMMEDIATE"
)

// notRefusals are the classes of errors that do not come from one order's values: the connection, the transaction,
// missing rights or objects, resources, locks, the operator and the server itself.
var notRefusals = []string{"08", "0A", "25", "28", "3D", "3F", "40", "42", "53", "55", "57", "58", "72", "F0", "XX"}

var errIgnored = errors.New("a trigger or a rule ignored the change")

// refusalCause is empty unless err is a refusal. It leaves out the error's detail, which quotes the row.
func refusalCause(err error) string {
	if errors.Is(err, errIgnored) {
		return err.Error()
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && !hasCode(err, notRefusals...) {
		return fmt.Sprintf("%s (SQLSTATE %s)", failure.Message, failure.Code)
	}
	return ""
}

// pending is a change with its rows.
type pending struct {
	replica.Change
	order, items tuples
	lines        int64
	// keepsItems says that the item rows are right already.
	keepsItems bool
	// cause is where its refusal goes.
	cause *string
}

func (x *tx) WriteRows(ctx context.Context, changes []replica.Change) ([]string, error) {
	causes := make([]string, len(changes))
	batch := make([]pending, 0, len(changes))
	for i, change := range changes {
		if change.Deleted && !change.HasRow {
			continue
		}
		next := pending{Change: change, cause: &causes[i]}
		if err := x.encode(&next); err != nil {
			causes[i] = err.Error()
			continue
		}
		batch = append(batch, next)
	}
	return causes, x.writeOrSplit(ctx, batch)
}

func (x *tx) encode(p *pending) error {
	if p.Deleted {
		return nil
	}
	json := []byte(p.Data)
	content, isStaged := x.stagedContent[p.ID]
	if !isStaged {
		content = contract.ContentDigest(json)
	}
	x.encoder.reset()
	sum, err := x.encoder.add(p.ID, json, content)
	if err != nil {
		return err
	}
	p.order, p.lines = slices.Clone(x.encoder.orders), x.encoder.lines
	p.keepsItems = p.HasRow && !isStaged && x.heldItems[p.ID] == sum.items
	if !p.keepsItems {
		p.items = slices.Clone(x.encoder.items)
	}
	return nil
}

// writeOrSplit writes the batch at once. If that is refused, it writes each half in turn, down to the changes at fault.
func (x *tx) writeOrSplit(ctx context.Context, batch []pending) error {
	if len(batch) == 0 {
		return nil
	}
	_, err := x.attempt(ctx, func() (bool, error) { return true, x.write(ctx, batch) })
	cause := refusalCause(err)
	if cause == "" {
		return err
	}
	if len(batch) == 1 {
		*batch[0].cause = cause
		return nil
	}
	half := len(batch) / 2
	if err := x.writeOrSplit(ctx, batch[:half]); err != nil {
		return err
	}
	return x.writeOrSplit(ctx, batch[half:])
}

// write removes items before their orders and adds them after, as a user's foreign key needs.
func (x *tx) write(ctx context.Context, batch []pending) error {
	var deleted, withNewItems []string
	var lines []int64
	var updated, inserted, items []tuples
	for _, p := range batch {
		switch {
		case p.Deleted:
			deleted = append(deleted, p.ID)
		case p.HasRow:
			updated = append(updated, p.order)
		default:
			inserted = append(inserted, p.order)
		}
		if !p.keepsItems {
			withNewItems, lines = append(withNewItems, p.ID), append(lines, p.lines)
			items = append(items, p.items)
		}
	}
	if err := x.exec(ctx, deferChecks); err != nil {
		return err
	}
	if len(withNewItems) > 0 {
		if err := x.exec(ctx, deleteOtherItems, withNewItems, lines); err != nil {
			return err
		}
	}
	if err := x.deleteOrders(ctx, deleted); err != nil {
		return err
	}
	if err := x.writeOrders(ctx, updateOrders, updated); err != nil {
		return err
	}
	if err := x.writeOrders(ctx, insertOrders, inserted); err != nil {
		return err
	}
	if _, err := x.changeRows(ctx, upsertItems, itemsTable, slices.Concat(items...)); err != nil {
		return err
	}
	return x.exec(ctx, checkNow)
}

func (x *tx) writeOrders(ctx context.Context, statement string, orders []tuples) error {
	written, err := x.changeRows(ctx, statement, ordersTable, slices.Concat(orders...))
	if err == nil && written != int64(len(orders)) {
		return errIgnored
	}
	return err
}

// deleteOrders may get the id of item rows that have no order.
func (x *tx) deleteOrders(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	deleted, err := x.change(ctx, deleteOrders, ids)
	if err != nil || deleted == int64(len(ids)) {
		return err
	}
	var remain bool
	err = x.scan(ctx, anyOrder, []any{ids}, &remain)
	if err == nil && remain {
		return errIgnored
	}
	return err
}

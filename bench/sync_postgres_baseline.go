package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func init() { children["postgres-script"] = runPostgresScript }

// runPostgresScript is runSyncScript for PostgreSQL. It fills sync's own tables with sync's driver. A page is one
// transaction of prepared upserts, all sent in one round trip.
func runPostgresScript(ctx context.Context) error {
	conn, err := pgx.Connect(ctx, os.Args[1])
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "CREATE TABLE IF NOT EXISTS checkpoint AS SELECT NULL::text AS cursor"); err != nil {
		return err
	}
	if err := cmp.Or(prepareUpsert(ctx, conn, "orders", 1), prepareUpsert(ctx, conn, "order_items", 2)); err != nil {
		return err
	}
	return eachScriptPage(ctx, func(page contract.Page[json.RawMessage]) error {
		var batch pgx.Batch
		for _, data := range page.Items {
			var order contract.Order
			if err := json.Unmarshal(data, &order); err != nil {
				return err
			}
			queueOrder(&batch, &order, data)
		}
		batch.Queue("UPDATE checkpoint SET cursor = $1", page.Page.NextCursor)
		return conn.SendBatch(ctx, &batch).Close()
	})
}

// prepareUpsert prepares a statement, named as its table, that takes every column in order.
func prepareUpsert(ctx context.Context, conn *pgx.Conn, table string, keyColumns int) error {
	rows, _ := conn.Query(ctx, `SELECT quote_ident(attname) FROM pg_attribute
		WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum`, table)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return err
	}
	parameters := make([]string, len(names))
	for i := range names {
		parameters[i] = fmt.Sprint("$", i+1)
	}
	values := names[keyColumns:]
	upsert := fmt.Sprintf("INSERT INTO %s VALUES (%s) ON CONFLICT (%s) DO UPDATE SET (%s) = (excluded.%s)",
		table, strings.Join(parameters, ", "), strings.Join(names[:keyColumns], ", "),
		strings.Join(values, ", "), strings.Join(values, ", excluded."))
	_, err = conn.Prepare(ctx, table, upsert)
	return err
}

var (
	liveFields = schema.LiveFields(nil)
	itemsField = schema.Order.Field("items")
)

func queueOrder(batch *pgx.Batch, order *contract.Order, data json.RawMessage) {
	record := schema.Of(order)
	batch.Queue("orders", append(appendColumns(nil, liveFields, record), data, nil)...)
	for i := range order.Items {
		batch.Queue("order_items", appendColumns([]any{order.ID, i + 1}, itemsField.Type.Fields, itemsField.Element(record, i))...)
	}
	if order.Version > 1 {
		batch.Queue("DELETE FROM order_items WHERE order_id = $1 AND line > $2", order.ID, len(order.Items))
	}
}

func appendColumns(values []any, fields []*schema.Field, record schema.Record) []any {
	for _, field := range fields {
		switch {
		case field.Kind == schema.List:
		case field.Kind == schema.Object:
			values = appendColumns(values, field.Type.Fields, field.Object(record))
		case !field.IsSet(record):
			values = append(values, nil)
		case field.IsString():
			values = append(values, *field.Text(record))
		case field.Kind == schema.Time:
			values = append(values, field.Time(record).Time)
		default:
			values = append(values, field.Pointer(record))
		}
	}
	return values
}

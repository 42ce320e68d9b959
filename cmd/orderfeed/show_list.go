package main

import (
	"encoding/json"
	"slices"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// orderList prints orders, a row or a line each.
type orderList struct {
	out   *terminal.Terminal
	table *terminal.Table
	row   func(json.RawMessage) ([]any, error)
}

// newOrderList shows the usual columns, with the time of each order's change or else of its creation.
func newOrderList(out *terminal.Terminal, byUpdate bool) orderList {
	timeField, timeHeader := "createdAt", "CREATED"
	if byUpdate {
		timeField, timeHeader = "updatedAt", "UPDATED"
	}
	table := out.Table("ID", "VERSION", "STATUS", "TOTAL", "REFUNDED", timeHeader, "CUSTOMER", "EXTERNAL ID")
	return orderList{out, table, func(raw json.RawMessage) ([]any, error) {
		var order contract.Order
		err := json.Unmarshal(raw, &order)
		return []any{
			order.ID, order.Version, statusOf(order), totalOf(order), order.RefundedTotal,
			shortTime(schema.Order.Field(timeField).Time(schema.Of(&order)).Time),
			terminal.Clip(order.CustomerID), terminal.Clip(order.ExternalID),
		}, err
	}}
}

// newVersionList shows the history of one order.
func newVersionList(out *terminal.Terminal) orderList {
	table := out.Table("VERSION", "UPDATED", "ACTION", "STATUS", "TOTAL", "REFUNDED", "ACTOR")
	return orderList{out, table, func(raw json.RawMessage) ([]any, error) {
		var version client.OrderVersion
		err := json.Unmarshal(raw, &version)
		return []any{
			version.Version, shortTime(version.UpdatedAt.Time), version.Action,
			statusOf(version.Order), totalOf(version.Order), version.RefundedTotal, version.Actor,
		}, err
	}}
}

// newFieldList shows a column for each chosen field.
func newFieldList(out *terminal.Terminal, chosen []string) orderList {
	names := schema.Names(schema.LiveFields(chosen))
	if slices.Contains(chosen, schema.Deleted.Name) {
		names = append(names, schema.Deleted.Name)
	}
	return orderList{out, out.Table(names...), func(raw json.RawMessage) (row []any, err error) {
		var fields map[string]json.RawMessage
		err = json.Unmarshal(raw, &fields)
		for _, name := range names {
			text := plainText(fields[name])
			if name != "id" {
				text = terminal.Clip(text)
			}
			row = append(row, text)
		}
		return row, err
	}}
}

func (l orderList) print(orders []json.RawMessage) error {
	for _, raw := range orders {
		if !l.out.Tables {
			l.out.Raw(raw)
			continue
		}
		row, err := l.row(raw)
		if err != nil {
			return err
		}
		l.table.Row(row...)
	}
	return l.table.Flush()
}

package main

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// members are those of a JSON object.
type members map[string]json.RawMessage

// showOrder prints one order in full: its own fields, then a table for each of its lists.
func showOrder(out *terminal.Terminal, raw json.RawMessage) error {
	if !out.Tables {
		out.Raw(raw)
		return nil
	}
	var order members
	if err := json.Unmarshal(raw, &order); err != nil {
		return err
	}
	present := schema.Order.Where(func(field *schema.Field) bool { return order[field.Name] != nil })
	table := out.Table()
	var lists []*schema.Field
	for _, field := range present {
		if field.Kind == schema.List {
			lists = append(lists, field)
		} else if err := addField(table, field, order[field.Name]); err != nil {
			return err
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	for _, list := range lists {
		if err := showList(out, list, order[list.Name]); err != nil {
			return err
		}
	}
	return nil
}

// addField adds a row for a value, or one for each member of an address or of metadata.
func addField(table *terminal.Table, field *schema.Field, value json.RawMessage) error {
	if field.Kind != schema.Object && field.Kind != schema.Map {
		table.Row(field.Name, plainText(value))
		return nil
	}
	var inner members
	if err := json.Unmarshal(value, &inner); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(inner))
	if field.Kind == schema.Object {
		names = field.Type.Names
	}
	for _, name := range names {
		if inner[name] != nil {
			table.Row(field.Name+"."+terminal.Clip(name), plainText(inner[name]))
		}
	}
	return nil
}

var capital = regexp.MustCompile(`[A-Z]`)

// showList numbers the elements from 1, as --line does, and has a column for each field that any of them has.
func showList(out *terminal.Terminal, list *schema.Field, value json.RawMessage) error {
	var elements []members
	if err := json.Unmarshal(value, &elements); err != nil {
		return err
	}
	columns := list.Type.Where(func(field *schema.Field) bool {
		return slices.ContainsFunc(elements, func(element members) bool { return element[field.Name] != nil })
	})
	header := []string{strings.ToUpper(strings.TrimSuffix(list.Name, "s"))}
	for _, column := range columns {
		header = append(header, strings.ToUpper(capital.ReplaceAllString(column.Name, " $0")))
	}
	out.Printf("")
	table := out.Table(header...)
	for i, element := range elements {
		row := []any{i + 1}
		for _, column := range columns {
			row = append(row, plainText(element[column.Name]))
		}
		table.Row(row...)
	}
	return table.Flush()
}

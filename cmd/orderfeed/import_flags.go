package main

import (
	"fmt"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
)

// tableFlags say how import reads a table.
type tableFlags struct {
	Preset  string   `placeholder:"shopify" help:"Read Shopify's order CSV."`
	Map     []string `sep:"none" placeholder:"FIELD=COLUMN" help:"Fill a field, such as items.sku, from a column. Repeatable."`
	Set     []string `sep:"none" placeholder:"FIELD=VALUE" help:"Give a field one value in every order. Repeatable."`
	Mapping string   `placeholder:"FILE" help:"These flags, saved as YAML or JSON."`

	Timezone  string         `placeholder:"ZONE" help:"The zone of times that name none, such as Europe/London."`
	DateOrder cell.DateOrder `placeholder:"dmy|mdy" help:"Whether 03/01/19 has the day or the month first."`
	Decimal   cell.Mark      `placeholder:"point|comma" help:"What stands before decimals. With point, 1,234 is over a thousand."`
	Encoding  string         `placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as windows-1252."`
	Sheet     string         `placeholder:"NAME" help:"Read only this sheet of a workbook."`

	options orderfile.Options
}

// readOptions puts the flags over the mapping file, and checks the result.
func (f *tableFlags) readOptions() (err error) {
	var saved mapping.Mapping
	if f.Mapping != "" {
		saved, err = mapping.Load(f.Mapping)
		if err != nil {
			return err
		}
	}
	given := mapping.Mapping{
		Preset: f.Preset, Timezone: f.Timezone, DateOrder: f.DateOrder, Decimal: f.Decimal, Encoding: f.Encoding, Sheet: f.Sheet,
	}
	given.Map, err = byField("--map", "COLUMN", f.Map)
	if err != nil {
		return err
	}
	given.Set, err = byField("--set", "VALUE", f.Set)
	if err != nil {
		return err
	}
	f.options.Mapping = saved.With(given)
	return f.options.Check()
}

func byField(flag, placeholder string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		field, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%s takes FIELD=%s, not %q", flag, placeholder, pair)
		}
		if _, twice := values[field]; twice {
			return nil, fmt.Errorf("%s names %s twice", flag, field)
		}
		values[field] = value
	}
	return values, nil
}

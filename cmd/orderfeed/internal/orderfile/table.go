package orderfile

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
)

// table is a CSV file or a sheet that has been scanned.
type table struct {
	name      string
	assembler *mapping.Assembler
	// Its rows follow the first start of the Input's groups, up to end.
	start, end uint64
}

func (in *Input) scanDelimited(ctx context.Context, f *file) error {
	text, _ := f.content.Peek(headBytes) // The next read meets any error again.
	delimiter := findDelimiter(text, in.rules)
	origin := mapping.Origin{Path: f.path, Semicolons: delimiter == ';', ForSpreadsheets: f.forSpreadsheets}
	return in.scanTable(ctx, f, f.name(), sheet.NewCSV(f.content, delimiter), origin)
}

// scanTable adds a table's rows to the groups, and the table to its file. It adds nothing for a table without rows.
func (in *Input) scanTable(ctx context.Context, f *file, name string, rows sheet.Reader, origin mapping.Origin) error {
	head, err := readHead(rows)
	if err != nil || len(head) == 0 {
		return err
	}
	index, _ := findHeader(head, in.rules)
	header, below := head[index], head[index+1:]
	bound, err := in.rules.Bind(header, below, origin)
	if err != nil {
		return err
	}
	scanner, start := bound.Scanner(), in.groups.Added()
	if err := in.addRows(ctx, scanner, below, rows); err != nil {
		return err
	}
	if questions := scanner.Questions(); len(questions) > 0 {
		return errors.New("nothing was imported, because the table can be read in more than one way:\n  " + strings.Join(questions, "\n  "))
	}
	t := &table{name: name, assembler: bound.Assembler(), start: start, end: in.groups.Added()}
	f.tables, in.tables = append(f.tables, t), append(in.tables, t)
	unused, empty := scanner.Unused()
	columns := &in.columns
	columns.Used = appendNew(columns.Used, bound.Uses())
	columns.Unused, columns.Empty = appendNew(columns.Unused, unused), appendNew(columns.Empty, empty)
	return nil
}

func (in *Input) addRows(ctx context.Context, scanner *mapping.Scanner, first []*sheet.Row, rest sheet.Reader) error {
	add := func(row *sheet.Row) error {
		id, packed := scanner.Scan(row)
		if packed == nil {
			return nil
		}
		return in.groups.Add(id, packed)
	}
	for _, row := range first {
		if err := add(row); err != nil {
			return err
		}
	}
	for ctx.Err() == nil {
		row, err := rest.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = add(row)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

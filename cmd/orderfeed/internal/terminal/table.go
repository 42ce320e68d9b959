package terminal

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Table lines rows up in columns. It may be flushed many times, so a long list streams; columns only ever widen.
type Table struct {
	terminal *Terminal
	header   []string
	rows     [][]string
	widths   []int
}

// Table starts a table. Its header appears with the first row.
func (t *Terminal) Table(header ...string) *Table { return &Table{terminal: t, header: header} }

// Row adds a row of values, each shown as fmt.Sprint does.
func (t *Table) Row(values ...any) {
	if t.header != nil {
		t.add(t.header)
		t.header = nil
	}
	cells := make([]string, len(values))
	for i, value := range values {
		cells[i] = Escape(fmt.Sprint(value))
	}
	t.add(cells)
}

// Result adds one of a list's results: a row for a person, or else the value as a line of JSON.
func (t *Table) Result(value any, row ...any) error {
	if !t.terminal.Tables {
		return t.terminal.JSON(value)
	}
	t.Row(row...)
	return nil
}

func (t *Table) add(cells []string) {
	for i, cell := range cells {
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		t.widths[i] = max(t.widths[i], runewidth.StringWidth(cell))
	}
	t.rows = append(t.rows, cells)
}

// Flush writes the rows so far, and all other results.
func (t *Table) Flush() error {
	for _, cells := range t.rows {
		for i, cell := range cells[:len(cells)-1] {
			cells[i] = runewidth.FillRight(cell, t.widths[i])
		}
		fmt.Fprintln(t.terminal.out, strings.TrimRight(strings.Join(cells, "  "), " "))
	}
	t.rows = nil
	return t.terminal.Flush()
}

// Clip shortens free text so that one long value does not widen a whole column.
func Clip(text string) string { return runewidth.Truncate(Escape(text), 32, "…") }

// Package sheet reads the rows of CSV files and XLSX workbooks, in bounded memory.
package sheet

import (
	"bytes"
	"slices"
)

// MaxRowBytes holds the largest order with every character escaped.
const MaxRowBytes = 4 << 20

// Row is one row. It is valid until the next is read.
type Row struct {
	// Number is the one that a spreadsheet shows.
	Number int
	Cells  [][]byte
	// Numeric tells for each cell of a workbook whether it is stored as a number. It is nil in CSV.
	Numeric []bool
	// Merged lists the columns whose cells are merged with those above, and so repeat their values.
	Merged []int
	// Unended says that the text ends in this row, without a line end.
	Unended bool
}

// Reader gives rows, and then io.EOF.
type Reader interface {
	Next() (*Row, error)
}

// IsBlank reports whether the cells have nothing but spaces.
func IsBlank(cells ...[]byte) bool {
	for _, cell := range cells {
		if len(bytes.TrimSpace(cell)) > 0 {
			return false
		}
	}
	return true
}

// Texts copies the row's cells.
func (r *Row) Texts() []string {
	texts := make([]string, len(r.Cells))
	for i, cell := range r.Cells {
		texts[i] = string(cell)
	}
	return texts
}

// Clone returns a row that stays valid.
func (r *Row) Clone() *Row {
	clone := &Row{Number: r.Number, Numeric: slices.Clone(r.Numeric), Merged: slices.Clone(r.Merged), Unended: r.Unended}
	for _, cell := range r.Cells {
		clone.Cells = append(clone.Cells, bytes.Clone(cell))
	}
	return clone
}

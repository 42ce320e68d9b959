// Package orderfile turns users' files into orders' JSON, each with its place in the file.
//
// JSON is read as it is sent. A table is read whole first, because any row may belong to any order, and because a value
// that needs a flag must stop the import before an order is sent.
package orderfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Order is what a file says of one order. It has either JSON or a Fault.
type Order struct {
	Place Place
	// JSON belongs to the receiver. It is not empty, but it is as the user wrote it, so it may be invalid.
	JSON  []byte
	Fault *contract.Error
	// Adjustments tell the user where the JSON differs from the file.
	Adjustments []string
}

// Place is where an order stands in its file. It has a Line, an Element or Rows, which all count from 1.
type Place struct {
	File string
	Line int
	// Element is the order's place among those of a JSON file that is not an order a line.
	Element int
	// Rows has the row of each item, in a table. ExternalID is set there too.
	Rows       []int
	ExternalID string
}

func (p Place) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s, line %d", p.File, p.Line)
	}
	if len(p.Rows) == 0 {
		return fmt.Sprintf("%s, order %d", p.File, p.Element)
	}
	const shown = 5
	var rows []string
	for _, row := range slices.Sorted(slices.Values(p.Rows))[:min(len(p.Rows), shown)] {
		rows = append(rows, strconv.Itoa(row))
	}
	text := p.File + ", row " + rows[0]
	if len(rows) > 1 {
		text = p.File + ", rows " + strings.Join(rows, ", ")
	}
	if len(p.Rows) > shown {
		text += " and more"
	}
	if p.ExternalID != "" {
		text += " (order " + input.Clip(p.ExternalID) + ")"
	}
	return text
}

// Field adds the row to the path of an item's field, such as items[2].quantity.
func (p Place) Field(path string) string {
	var index int
	if _, err := fmt.Sscanf(path, "items[%d]", &index); err != nil || len(p.Rows) < 2 || index >= len(p.Rows) {
		return path
	}
	return fmt.Sprintf("row %d, %s", p.Rows[index], path)
}

func malformed(format string, args ...any) *contract.Error {
	return contract.Errorf(contract.CodeMalformedRequest, format, args...)
}

package mapping

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// binding fills a target from a table's columns.
type binding struct {
	target
	// heading is the column's name. Several names with + between them are joined with a space.
	heading string
	columns []int
	// constant serves where there is no cell.
	constant value
	// ofPreset says that the table need not have the column.
	ofPreset bool
	// keepsSpaces says that the spaces around a cell's text are part of it.
	keepsSpaces bool
}

// Origin is what is known of a table apart from its rows.
type Origin struct {
	// Path is the file's, for the command that a message suggests.
	Path       string
	Semicolons bool
	// ForSpreadsheets says that, if the table is our own export, it was made with escapeFormulas.
	ForSpreadsheets bool
}

// Table is the Rules as they apply to one header. Its rows go through Scan, and later through an Assembler.
type Table struct {
	rules    *Rules
	header   []string
	bindings []binding
	byPath   map[string]int
	valueReader
	// exact says that the table is our own export, which has no slips of typing.
	exact, guardsFormulas bool
}

// Bind finds each field's column. below are the first rows below the header.
func (r *Rules) Bind(header *sheet.Row, below []*sheet.Row, origin Origin) (*Table, error) {
	t := &Table{rules: r, header: header.Texts(), byPath: map[string]int{}}
	t.numbers, t.times = cell.Numbers{Mark: r.given.Decimal, CommaLikely: origin.Semicolons}, r.times
	for i, heading := range t.header {
		t.header[i] = strings.TrimSpace(heading)
	}
	for _, b := range r.bindings {
		if err := t.bindNamed(b); err != nil {
			return nil, err
		}
	}
	if r.given.Preset == "" {
		if err := t.bindOwnColumns(below); err != nil {
			return nil, err
		}
	}
	t.exact = t.has(idPath)
	t.guardsFormulas = t.exact && origin.ForSpreadsheets
	padded := len(below) > 0 && isPadded(below[0])
	for i := range t.bindings {
		b := &t.bindings[i]
		b.keepsSpaces = b.kind == schema.Text && len(b.columns) == 1 && (t.exact || !padded && !b.isID() && b.path != "email")
	}
	return t, t.checkFields(origin.Path)
}

// isPadded reports whether the row was written with a space after each separator.
func isPadded(row *sheet.Row) bool {
	padded := 0
	for _, text := range row.Cells {
		if bytes.HasPrefix(text, []byte(" ")) {
			padded++
		}
	}
	return padded >= 2 && 3*padded >= len(row.Cells)
}

func (b *binding) isID() bool {
	return b.path == externalIDPath || b.path == skuPath || b.path == "customerId"
}

func (t *Table) bindNamed(b binding) error {
	if _, twice := t.byPath[b.path]; twice && !b.ofPreset && !t.bindings[t.byPath[b.path]].ofPreset {
		return fmt.Errorf("the field %s is given twice", b.path)
	}
	if b.heading != "" {
		var err error
		b.columns, err = t.findColumns(b)
		switch {
		case err != nil:
			return err
		case b.columns == nil && b.ofPreset:
			return nil
		case b.columns == nil:
			return Mismatch(fmt.Sprintf("it has no column %q for %s. Its columns are:\n  %s", b.heading, b.path, t.listColumns()))
		}
		b.heading = t.header[b.columns[0]]
	}
	t.add(b)
	return nil
}

// add lets the user's binding replace the preset's.
func (t *Table) add(b binding) {
	if i, known := t.byPath[b.path]; !known {
		t.byPath[b.path] = len(t.bindings)
		t.bindings = append(t.bindings, b)
	} else if !b.ofPreset {
		t.bindings[i] = b
	}
}

func (t *Table) findColumns(b binding) ([]int, error) {
	choices := [][]string{{b.heading}, strings.Split(b.heading, "+")}
	if other, renamed := shopifyOtherColumns[b.heading]; renamed && b.ofPreset {
		choices[1] = []string{other}
	}
	for _, names := range choices {
		var columns []int
		for _, name := range names {
			found := t.columnsWhere(func(heading string) bool { return heading == name })
			if len(found) == 0 {
				found = t.columnsWhere(func(heading string) bool { return heading != "" && fold(heading) == fold(name) })
			}
			if len(found) > 1 {
				return nil, fmt.Errorf("columns %d and %d are both named %q; rename one", found[0]+1, found[1]+1, name)
			}
			columns = append(columns, found...)
		}
		if len(columns) == len(names) {
			return columns, nil
		}
	}
	return nil, nil
}

func (t *Table) columnsWhere(matches func(heading string) bool) (columns []int) {
	for i, heading := range t.header {
		if matches(heading) {
			columns = append(columns, i)
		}
	}
	return columns
}

// bindOwnColumns binds the columns that are named as in our own CSV, or by a field's path.
func (t *Table) bindOwnColumns(below []*sheet.Row) error {
	named := len(t.bindings)
	for _, column := range t.unusedColumns() {
		heading := t.header[column]
		path := ownColumns[fold(heading)]
		if path == "" && strings.Contains(heading, ".") {
			path = heading
		}
		target, found := lookUpTarget(path)
		earlier, taken := t.byPath[target.path]
		switch {
		case !found, taken && earlier < named, !t.meansOurs(target, column, below):
		case taken:
			first := t.bindings[earlier].columns[0]
			return fmt.Errorf("columns %d and %d are both the field %s; rename one", first+1, column+1, target.path)
		default:
			t.add(binding{target: target, heading: heading, columns: []int{column}})
		}
	}
	return nil
}

// meansOurs tells our own columns from those of other programs that only share their names.
func (t *Table) meansOurs(target target, column int, below []*sheet.Row) bool {
	begins := func(prefix string) bool {
		return len(below) == 0 || slices.ContainsFunc(below, func(row *sheet.Row) bool {
			return column < len(row.Cells) && strings.HasPrefix(string(row.Cells[column]), prefix)
		})
	}
	switch {
	case target.path == idPath:
		return begins("ord_")
	case target.path == "items":
		return begins("[")
	case target.path == totalPath: // In another program's table, Total is often that of the row.
		return len(t.rules.given.Map) == 0 || t.header[column] == totalPath
	}
	return true
}

// has reports whether anything fills the field.
func (t *Table) has(path string) bool {
	i, bound := t.byPath[path]
	return bound && (t.bindings[i].columns != nil || t.bindings[i].constant.text != "")
}

func (t *Table) unusedColumns() []int {
	used := make([]bool, len(t.header))
	for _, b := range t.bindings {
		for _, column := range b.columns {
			used[column] = true
		}
	}
	var unused []int
	for column := range t.header {
		if !used[column] {
			unused = append(unused, column)
		}
	}
	return unused
}

// Use says which field a column fills.
type Use struct {
	Column string `json:"column"`
	Field  string `json:"field"`
}

// Uses lists the columns that fill a field, in the table's order.
func (t *Table) Uses() (uses []Use) {
	for column, heading := range t.header {
		for _, b := range t.bindings {
			if slices.Contains(b.columns, column) {
				uses = append(uses, Use{heading, b.path})
			}
		}
	}
	return uses
}

// isServers reports whether the column is one of our own export whose value the server sets anew.
func (t *Table) isServers(column int) bool {
	field := schema.Order.Field(ownColumns[fold(t.header[column])])
	return t.exact && field != nil && field.SetBy == schema.ByServer
}

package mapping

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// The paths that the code knows by name.
const (
	idPath         = "id"
	externalIDPath = "externalId"
	totalPath      = "total"
	skuPath        = "items.sku"
	namePath       = "items.name"
	quantityPath   = "items.quantity"
	unitPricePath  = "items.unitPrice"
	lineTotalPath  = "items." + tabular.LineTotal
	lineNumberPath = "items." + tabular.LineNumber
)

// target is where a column's values go.
type target struct {
	path string
	kind schema.Kind
	// ofItem says that each row has its own value.
	ofItem bool
	// field is nil for a value that the order has no field for, such as a line's total.
	field *schema.Field
	// parent is the field's address, or the list of which the row gives one entry.
	parent *schema.Field
	// key is set for one value of a map.
	key string
}

// chargePaths are the amounts that become charges, in this order.
var chargePaths = []struct {
	path string
	kind contract.ChargeType
}{
	{"shipping", contract.ChargeShipping}, {"fee", contract.ChargeFee}, {"tax", contract.ChargeTax}, {"discount", contract.ChargeDiscount},
}

// targets has every path but those of a map's values, by its folded spelling.
var targets = listTargets()

func listTargets() map[string]target {
	all := map[string]target{}
	add := func(t target) { all[fold(t.path)] = t }
	for _, field := range schema.Order.Fields {
		if field.SetBy == schema.ByServer && field.Kind != schema.Money && field != schema.ID && field != schema.Deleted {
			continue
		}
		if field.Kind != schema.Object {
			add(target{path: field.Name, kind: field.Kind, field: field})
		}
		if field.Type == nil {
			continue
		}
		for _, inner := range field.Type.Fields {
			t := target{path: field.Name + "." + inner.Name, kind: inner.Kind, field: inner, parent: field}
			if field == tabular.Items {
				t.ofItem, t.parent = true, nil
			}
			if inner.Kind != schema.List {
				add(t)
			}
		}
	}
	add(target{path: lineTotalPath, kind: schema.Money, ofItem: true})
	add(target{path: lineNumberPath, kind: schema.Integer, ofItem: true})
	for _, charge := range chargePaths {
		add(target{path: charge.path, kind: schema.Money})
	}
	return all
}

// ownColumns has the path of each column of our own CSV, by its folded name.
var ownColumns = listOwnColumns()

func listOwnColumns() map[string]string {
	paths := map[string]string{fold(tabular.Items.Name): tabular.Items.Name}
	for _, column := range tabular.Columns(schema.Order.Fields) {
		path := schema.Names(column.Objects)
		if column.OfItem {
			path = slices.Insert(path, 0, tabular.Items.Name)
		}
		if column.Field == nil {
			path = append(path, column.Name)
		} else {
			path = append(path, column.Field.Name)
		}
		paths[fold(column.Name)] = strings.Join(path, ".")
	}
	return paths
}

func lookUpTarget(path string) (target, bool) {
	if t, found := targets[fold(path)]; found {
		return t, true
	}
	for at, char := range path {
		if char != '.' || at+1 == len(path) {
			continue
		}
		if t, found := targets[fold(path[:at])]; found && t.kind == schema.Map {
			t.path, t.kind, t.key = t.path+path[at:], schema.Text, path[at+1:]
			return t, true
		}
	}
	return target{}, false
}

// findTarget also takes the names of our own columns, such as sku for items.sku.
func findTarget(path string, ofPreset bool) (target, error) {
	if t, found := shopifyTargets[path]; found && ofPreset {
		t.path = path
		return t, nil
	}
	for _, spelling := range []string{path, ownColumns[fold(path)]} {
		if t, found := lookUpTarget(spelling); found {
			return t, nil
		}
	}
	const mostTypos = 2
	for _, known := range slices.Sorted(maps.Keys(targets)) {
		if levenshtein.ComputeDistance(known, fold(path)) <= min(mostTypos, len(known)/4) {
			return target{}, fmt.Errorf("an order has no field %q; did you mean %s?", path, targets[known].path)
		}
	}
	return target{}, fmt.Errorf("an order has no field %q; fields are paths such as externalId, items.sku or metadata.NAME", path)
}

// fold makes "Unit Price", "unit_price" and "unitPrice" equal.
func fold(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsSpace(char) || strings.ContainsRune("_-\ufeff", char) {
			return -1
		}
		return unicode.ToLower(char)
	}, norm.NFC.String(name))
}

// record returns what has the target's field, given the order or the item.
func (t *target) record(from schema.Record) schema.Record {
	switch {
	case t.parent == nil:
		return from
	case t.parent.Kind == schema.Object:
		return t.parent.Object(from)
	}
	t.parent.SetLen(from, 1)
	return t.parent.Element(from, 0)
}

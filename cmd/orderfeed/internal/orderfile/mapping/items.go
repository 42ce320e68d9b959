package mapping

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// addItem makes a line of the current row's values, and clears those.
func (a *Assembler) addItem(row int) error {
	l := line{row: row, number: a.get(lineNumberPath).integer, fulfilled: isFulfilled(a.get(lineStatusPath).text)}
	lineTotal, hasQuantity := contract.Money(a.get(lineTotalPath).text), a.get(quantityPath).text != ""
	// Package schema reaches an item only through its order.
	a.order.Items = append(a.order.Items[:0], contract.Item{})
	record := tabular.Items.Element(schema.Of(&a.order), 0)
	for i := range a.table.bindings {
		if b := &a.table.bindings[i]; b.ofItem {
			b.put(a.valueAt(i), record)
			a.values[i].text = ""
		}
	}
	l.item, a.order.Items = a.order.Items[0], a.order.Items[:0]
	var err error
	switch {
	case a.table.has(tabular.Items.Name): // A row is an order, and one cell has its items.
		return nil
	case !hasQuantity:
		err = a.blank(row, quantityPath)
	case l.item.UnitPrice == "" && lineTotal == "":
		err = a.blank(row, unitPricePath, lineTotalPath)
	case l.item.Quantity == 0: // The server names this fault.
		l.item.UnitPrice = cmp.Or(l.item.UnitPrice, lineTotal)
	case l.item.UnitPrice == "":
		priceFromTotal(&l.item, money.Value(lineTotal))
	case lineTotal != "" && !(a.table.exact && a.table.has(totalPath)): // There the server checks the whole order.
		err = checkLineTotal(l, lineTotal)
	}
	a.lines = append(a.lines, l)
	return err
}

// blank names the first of the paths that the table has.
func (a *Assembler) blank(row int, paths ...string) error {
	b := a.table.bindings[a.table.byPath[paths[slices.IndexFunc(paths, a.table.has)]]]
	return fmt.Errorf("row %d, column %q: has no number, and each row needs %s", row, b.heading, b.path)
}

// priceFromTotal keeps the line's value exact. Where the quantity does not divide it, the price is rounded up in its last
// decimal, and the difference is a discount.
func priceFromTotal(item *contract.Item, total decimal.Decimal) {
	price, rest := total.QuoRem(decimal.NewFromInt(item.Quantity), money.Decimals)
	item.UnitPrice = contract.Money(price.String())
	if rest.IsZero() {
		return
	}
	awayFromZero := int64(total.Sign() * cmp.Compare(item.Quantity, 0))
	item.UnitPrice = contract.Money(price.Add(decimal.New(awayFromZero, -money.Decimals)).String())
	item.Discount = contract.Money(money.Value(item.Discount).Add(money.Line(*item).Sub(total)).String())
}

// checkLineTotal takes a total before or after the line's discount and tax.
func checkLineTotal(l line, given contract.Money) error {
	gross := money.Line(l.item)
	if gross.Equal(money.Value(given)) {
		return nil
	}
	net := gross.Sub(money.Value(l.item.Discount))
	if net.Equal(money.Value(given)) || net.Add(money.Value(l.item.Tax)).Equal(money.Value(given)) {
		return nil
	}
	return fmt.Errorf("row %d has the line total %s, but %d times %s is %s; leave one out, as in --map %s=",
		l.row, given, l.item.Quantity, l.item.UnitPrice, gross, unitPricePath)
}

// sortLines follows the rows' line numbers, as shipments and refunds refer to those.
func (a *Assembler) sortLines() error {
	if slices.ContainsFunc(a.lines, func(l line) bool { return l.number == 0 }) {
		return nil
	}
	slices.SortStableFunc(a.lines, func(x, y line) int { return cmp.Compare(x.number, y.number) })
	for i := 1; i < len(a.lines); i++ {
		if before, l := a.lines[i-1], a.lines[i]; before.number == l.number {
			return fmt.Errorf("row %d and row %d are both line %d of the order", before.row, l.row, l.number)
		}
	}
	return nil
}

func (a *Assembler) collectItems() {
	for _, l := range a.lines {
		if l.item.Discount == "0" && !a.table.exact {
			l.item.Discount = ""
		}
		a.order.Items = append(a.order.Items, l.item)
	}
}

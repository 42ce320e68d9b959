package mapping

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Assembler is the second pass over a table. It makes an order from each group of packed rows.
type Assembler struct {
	table *Table
	order contract.Order
	// values has the order's own values, by binding, and the current row's item's.
	values []rowValue
	lines  []line
	rows   []int
	// itemBytes counts the items' text, to bound the memory of one order.
	itemBytes int
	// unit is the last amount that was written with a currency.
	unit        rowValue
	adjustments []string
	fault       error
	encoded     []byte
}

// rowValue is a value and where it was read.
type rowValue struct {
	value
	cell string
	row  int
}

// line is what is known of an item apart from its fields.
type line struct {
	item   contract.Item
	row    int
	number int64
	// fulfilled is Shopify's word that the line was sent.
	fulfilled bool
}

// Assembled is an order, or the reason why its rows make none.
type Assembled struct {
	// Rows has the row of each item, in the order of the items.
	Rows       []int
	ExternalID string
	JSON       []byte
	// Adjustments name the values that were changed to fit an order's rules.
	Adjustments []string
	Fault       error
}

// Assembler starts the second pass.
func (t *Table) Assembler() *Assembler {
	return &Assembler{table: t, values: make([]rowValue, len(t.bindings))}
}

// Add reads one packed row of the current order.
func (a *Assembler) Add(packed []byte) {
	number, at := binary.Uvarint(packed)
	row := int(number)
	if len(a.rows) == contract.MaxOrderItems || a.itemBytes > sheet.MaxRowBytes {
		a.fault = cmp.Or(a.fault, errTooLarge)
		return
	}
	a.rows = append(a.rows, row)
	for at < len(packed) {
		index, indexBytes := binary.Uvarint(packed[at:])
		length, lengthBytes := binary.Uvarint(packed[at+indexBytes:])
		at += indexBytes + lengthBytes + int(length)
		a.fault = cmp.Or(a.fault, a.addCell(int(index), packed[at-int(length):at], row))
	}
	a.fault = cmp.Or(a.fault, a.addItem(row))
}

var errNoID = errors.New("the row has no externalId. If it belongs to another order, fill that in and add --update; " +
	"if it is an order of its own, give it one or add --label")

var errTooLarge = fmt.Errorf("an order may have at most %d items and %d KiB; check which column is its externalId",
	contract.MaxOrderItems, contract.MaxOrderBytes>>10)

func (a *Assembler) addCell(index int, packed []byte, row int) error {
	if index == len(a.values) {
		return fmt.Errorf("row %d %s", row, packed)
	}
	b, earlier := &a.table.bindings[index], &a.values[index]
	if earlier.text != "" && earlier.cell == string(packed) {
		return nil
	}
	text := string(packed)
	v, err := a.table.read(&b.target, text)
	if err == nil {
		err = a.table.checkText(b, text)
	}
	if b.ofItem {
		a.itemBytes += len(text)
	}
	if v.unit != "" {
		if a.unit.unit != "" && a.unit.unit != v.unit {
			err = fmt.Errorf("is in %s, and row %d has an amount in %s", v.unit, a.unit.row, a.unit.unit)
		}
		a.unit = rowValue{v, text, row}
	}
	switch {
	case err != nil:
		return errors.New(describeCell(row, b, text, err))
	case v.text == "":
	case earlier.text == "", b.kind == schema.Time && v.at.Before(earlier.at.Time):
		*earlier = rowValue{v, text, row}
	case b.kind != schema.Time && strings.TrimSpace(v.text) != strings.TrimSpace(earlier.text):
		return conflict(b, *earlier, rowValue{v, text, row})
	}
	return nil
}

func conflict(b *binding, earlier, later rowValue) error {
	hint := ""
	if _, isItems := targets[fold(tabular.Items.Name+"."+b.path)]; isItems || b.key != "" {
		hint = fmt.Sprintf("; if each row has its own, map it to items.%s", b.path)
	}
	return fmt.Errorf("column %q has %q in row %d and %q in row %d, but an order has only one %s%s",
		b.heading, b.show(earlier.cell), earlier.row, b.show(later.cell), later.row, b.path, hint)
}

// valueAt is the value of a binding: its cell's, or else its constant.
func (a *Assembler) valueAt(index int) *value {
	if a.values[index].text != "" {
		return &a.values[index].value
	}
	return &a.table.bindings[index].constant
}

// get is blank if the table has nothing for the path.
func (a *Assembler) get(path string) *value {
	if index, bound := a.table.byPath[path]; bound {
		return a.valueAt(index)
	}
	return &noValue
}

var noValue value

// Finish returns the order of the rows since the last call.
func (a *Assembler) Finish() Assembled {
	result := Assembled{ExternalID: a.get(externalIDPath).text, Fault: a.fault}
	if result.Fault == nil {
		result.Fault = a.complete()
	}
	if result.Fault == nil {
		a.encoded = a.appendOrder(a.encoded[:0])
		result.JSON, result.Adjustments = slices.Clone(a.encoded), a.adjustments
		for i, l := range a.lines {
			at := i + slices.Index(a.rows[i:], l.row)
			a.rows[i], a.rows[at] = a.rows[at], a.rows[i]
		}
	}
	result.Rows = slices.Clone(a.rows)
	clear(a.values)
	*a = Assembler{
		table: a.table, order: contract.Order{Items: a.order.Items[:0]},
		values: a.values, lines: a.lines[:0], rows: a.rows[:0], encoded: a.encoded,
	}
	return result
}

func (a *Assembler) complete() error {
	order := &a.order
	for i := range a.table.bindings {
		if b := &a.table.bindings[i]; !b.ofItem {
			b.put(a.valueAt(i), schema.Of(order))
		}
	}
	switch {
	case order.Deleted:
		return errors.New("the tombstone of a deleted order; import deletes nothing")
	case order.ID == "" && order.ExternalID == "" && !a.table.rules.Labelled:
		return errNoID
	case a.unit.unit != "" && !cell.FitsCurrency(a.unit.unit, order.Currency):
		return fmt.Errorf("row %d has an amount in %s, but the order's currency is %q", a.unit.row, a.unit.unit, order.Currency)
	}
	if err := a.sortLines(); err != nil {
		return err
	}
	if a.table.rules.given.Preset == shopifyPreset {
		return a.completeShopify()
	}
	a.collectItems()
	a.completeEntries()
	for _, charge := range chargePaths {
		a.addCharge(charge.kind, "", contract.Money(a.get(charge.path).text))
	}
	return nil
}

func (a *Assembler) addCharge(kind contract.ChargeType, name string, amount contract.Money) {
	if amount != "" && amount != "0" {
		a.order.Charges = append(a.order.Charges, contract.Charge{Type: kind, Name: name, Amount: amount})
	}
}

// completeEntries finishes the payment, shipment or refund that columns gave. One of no amount is none. One of no time
// gets the order's, as the server would take the time of the import.
func (a *Assembler) completeEntries() {
	order := schema.Of(&a.order)
	for _, list := range schema.Order.Fields {
		if list.Kind != schema.List || list == tabular.Items || list.Len(order) == 0 {
			continue
		}
		entry := list.Element(order, 0)
		if at := list.Type.Field("at"); at != nil && !at.IsSet(entry) {
			*at.Time(entry) = a.order.CreatedAt
		}
		if amount := list.Type.Field("amount"); amount != nil && *amount.Money(entry) == "0" {
			list.Clear(order)
		}
	}
}

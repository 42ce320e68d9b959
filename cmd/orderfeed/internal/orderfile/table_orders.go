package orderfile

import (
	"bytes"
	"slices"
	"sort"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// readTables emits the orders whose first rows are in the file.
func (in *Input) readTables(f *file, emit func(Order) error) error {
	if len(f.tables) == 0 {
		return nil
	}
	start, end := f.tables[0].start, f.tables[len(f.tables)-1].end
	var orders []Order
	var rowsRead uint64
	for in.groups.NextGroup(end) {
		orders = in.appendGroup(orders[:0])
		if err := in.groups.Err(); err != nil {
			return err
		}
		rowsRead += uint64(len(orders[0].Place.Rows))
		f.bytesRead.Store(int64(float64(f.size) * float64(rowsRead) / float64(end-start)))
		refuseIfDifferent(orders)
		for _, order := range orders {
			if err := emit(order); err != nil {
				return err
			}
		}
	}
	f.bytesRead.Store(f.size)
	return in.groups.Err()
}

// appendGroup adds an order for each table that has rows of the current group.
func (in *Input) appendGroup(orders []Order) []Order {
	var current *table
	for number, row := range in.groups.Rows {
		if current != nil && number > current.end {
			orders, current = append(orders, current.finishOrder()), nil
		}
		if current == nil {
			current = in.tables[sort.Search(len(in.tables), func(i int) bool { return number <= in.tables[i].end })]
		}
		current.assembler.Add(row)
	}
	if current != nil {
		orders = append(orders, current.finishOrder())
	}
	return orders
}

func (t *table) finishOrder() Order {
	made := t.assembler.Finish()
	order := Order{Place: Place{File: t.name, Rows: made.Rows, ExternalID: made.ExternalID}, JSON: made.JSON, Adjustments: made.Adjustments}
	if made.Fault != nil {
		order.Fault = contract.Errorf(contract.CodeValidationFailed, "%s", made.Fault)
	}
	return order
}

// refuseIfDifferent takes what several tables say of one order. Exports that overlap say the same. Otherwise nothing tells
// the halves of an order from two versions of it, so neither joining them nor choosing one is safe.
func refuseIfDifferent(orders []Order) {
	different := slices.IndexFunc(orders, func(order Order) bool { return !bytes.Equal(order.JSON, orders[0].JSON) })
	if different < 0 {
		return
	}
	first, second := orders[0].JSON, orders[different].Place
	for i := range orders {
		order, other := &orders[i], orders[0].Place
		if bytes.Equal(order.JSON, first) {
			other = second
		}
		other.ExternalID = ""
		if order.Fault == nil {
			order.JSON, order.Fault = nil, contract.Errorf(contract.CodeDuplicateExternalID,
				"the order is also in %s, with other content. If these are parts of one order, put its rows in one table; "+
					"if they are versions of it, import one table at a time, and the newer with --update", other)
		}
	}
}

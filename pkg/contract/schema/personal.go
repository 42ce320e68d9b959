package schema

import (
	"slices"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// HoldsPersonalData reports whether the field is personal, or has a personal field inside it.
func (f *Field) HoldsPersonalData() bool {
	return f.Personal || f.Type != nil && slices.ContainsFunc(f.Type.Fields, (*Field).HoldsPersonalData)
}

// HasPersonalData reports whether any personal field of the order is set.
func HasPersonalData(order *contract.Order) (found bool) {
	Of(order).Walk(func(field *Field, record Record) {
		found = found || field.Personal && field.IsSet(record)
	})
	return found
}

// WithoutPersonalData returns the order with every personal field unset. It leaves the given order's lists as they are.
func WithoutPersonalData(order contract.Order) contract.Order {
	Of(&order).Walk(func(field *Field, record Record) {
		if field.Personal {
			field.Clear(record)
		} else if field.Kind == List {
			field.Resize(record, field.Len(record))
		}
	})
	return order
}

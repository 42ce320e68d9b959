package rules

import (
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const (
	// entryBytes is more than the JSON of any entry without its items, even if all its text is escaped.
	entryBytes = 8 << 10
	// lineBytes is the most that one of an entry's items takes.
	lineBytes = len(`{"line":5000,"quantity":9007199254740991},`)
)

// checkRoom bounds the lists that only grow. It keeps room for the entries that settle the balance, so an order with
// full lists can still be paid, shipped and refunded.
func checkRoom(order *contract.Order, b *balance) error {
	var payments, shipments, refunds, size int
	if b.owed.IsPositive() {
		payments++
		refunds++ // That payment may be given back too.
	}
	if b.refundable.IsPositive() {
		refunds++
	}
	if !b.shipped {
		shipments++
		size += len(b.unshipped()) * lineBytes
	}
	var renderer codec.FieldRenderer
	for _, list := range [...]struct {
		field    *schema.Field
		reserved int
	}{{paymentsField, payments}, {shipmentsField, shipments}, {refundsField, refunds}} {
		if int64(list.field.Len(schema.Of(order))+list.reserved) > list.field.Max {
			return contract.Errorf(contract.CodePayloadTooLarge,
				"An order has at most %d %s, and the last must settle all that is left.", list.field.Max, list.field.Name)
		}
		size += len(renderer.JSON(list.field, schema.Of(order))) + list.reserved*entryBytes
	}
	if size > contract.MaxEntryBytes {
		return contract.Errorf(contract.CodePayloadTooLarge,
			"The order's payments, shipments and refunds need %d bytes of JSON, with room to settle it; the limit is %d. "+
				"An entry without items that settles all that is left always fits.", size, contract.MaxEntryBytes)
	}
	return nil
}

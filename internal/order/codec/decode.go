package codec

import (
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Order decodes the version. All its strings share one allocation.
func (v Version) Order() contract.Order {
	// With no room after v, the capacity of a slice of it tells where that slice starts.
	v = v[:len(v):len(v)]
	copied := string(v)
	shared := func(part []byte) string { return copied[len(copied)-cap(part):][:len(part)] }
	text := func(value []byte) string { return shared(stringValue(value)) }

	order := contract.Order{ID: shared(v.ID())}
	eachElement(v.public(), func(name, value []byte) {
		switch string(name) {
		case "version":
			order.Version = intValue(value)
		case "externalId":
			order.ExternalID = text(value)
		case "customerId":
			order.CustomerID = text(value)
		case "status":
			order.Status = contract.Status(text(value))
		case "currency":
			order.Currency = text(value)
		case "items":
			order.Items = decodeItems(value, text)
		case "total":
			order.Total = contract.Money(text(value))
		case "shippingAddress":
			eachElement(elements(value), func(name, value []byte) { *order.ShippingAddress.Field(shared(name)) = text(value) })
		case "deliveryDate":
			order.DeliveryDate = text(value)
		case "note":
			order.Note = text(value)
		case "metadata":
			order.Metadata = map[string]string{}
			eachElement(elements(value), func(name, value []byte) { order.Metadata[shared(name)] = text(value) })
		case "deleted":
			order.Deleted = true
		default:
			order.TimeField(shared(name)).Time = time.UnixMilli(intValue(value)).UTC()
		}
	})
	return order
}

func decodeItems(array []byte, text func([]byte) string) []contract.Item {
	count := 0
	eachElement(elements(array), func(_, _ []byte) { count++ })
	items := make([]contract.Item, 0, count)
	eachElement(elements(array), func(_, document []byte) {
		var item contract.Item
		eachElement(elements(document), func(name, value []byte) {
			switch string(name) {
			case "sku":
				item.SKU = text(value)
			case "name":
				item.Name = text(value)
			case "quantity":
				item.Quantity = intValue(value)
			case "unitPrice":
				item.UnitPrice = contract.Money(text(value))
			}
		})
		items = append(items, item)
	})
	return items
}

func eachElement(elements []byte, visit func(name, value []byte)) {
	for len(elements) > 0 {
		_, name, value, rest := nextElement(elements)
		visit(name, value)
		elements = rest
	}
}

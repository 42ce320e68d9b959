package codec

import (
	"bytes"
	"maps"
	"slices"
	"strconv"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Encode makes the live form of an order's version.
func Encode(order *contract.Order, header Header) Version {
	start, doc := bsoncore.AppendDocumentStart(make([]byte, 0, 704+128*len(order.Items)+len(order.Note)))
	doc = appendBlankSeal(header.append(doc, order.ID))
	version := Version(endDocument(appendOrder(doc, order), start))
	version.fillSeal()
	return version
}

// Holds reports whether the version has exactly this order.
func (v Version) Holds(order *contract.Order) bool {
	return bytes.Equal(appendOrder(nil, order), v.public())
}

func appendOrder(doc []byte, order *contract.Order) []byte {
	doc = bsoncore.AppendInt64Element(doc, "version", order.Version)
	doc = appendText(doc, "externalId", order.ExternalID)
	doc = appendText(doc, "customerId", order.CustomerID)
	doc = appendText(doc, "status", order.Status)
	doc = appendText(doc, "currency", order.Currency)
	doc = appendItems(doc, order.Items)
	doc = appendText(doc, "total", order.Total)
	doc = appendAddress(doc, order.ShippingAddress)
	doc = appendText(doc, "deliveryDate", order.DeliveryDate)
	doc = appendText(doc, "note", order.Note)
	doc = appendMetadata(doc, order.Metadata)
	doc = appendTime(doc, "approvedAt", order.ApprovedAt)
	doc = appendTime(doc, "paidAt", order.PaidAt)
	doc = appendTime(doc, "shippedAt", order.ShippedAt)
	doc = appendTime(doc, "deliveredAt", order.DeliveredAt)
	doc = appendTime(doc, "cancelledAt", order.CancelledAt)
	doc = appendTime(doc, "createdAt", order.CreatedAt)
	doc = appendTime(doc, "updatedAt", order.UpdatedAt)
	if order.Deleted {
		doc = bsoncore.AppendBooleanElement(doc, "deleted", true)
	}
	return doc
}

func appendItems(doc []byte, items []contract.Item) []byte {
	if len(items) == 0 {
		return doc
	}
	array, doc := bsoncore.AppendArrayElementStart(doc, "items")
	for i, item := range items {
		var start int32
		start, doc = bsoncore.AppendDocumentElementStart(doc, strconv.Itoa(i))
		doc = appendText(doc, "sku", item.SKU)
		doc = appendText(doc, "name", item.Name)
		doc = bsoncore.AppendInt64Element(doc, "quantity", item.Quantity)
		doc = endDocument(appendText(doc, "unitPrice", item.UnitPrice), start)
	}
	return endDocument(doc, array)
}

func appendAddress(doc []byte, address contract.Address) []byte {
	if address == (contract.Address{}) {
		return doc
	}
	start, doc := bsoncore.AppendDocumentElementStart(doc, "shippingAddress")
	for _, name := range contract.AddressFields {
		doc = appendText(doc, name, *address.Field(name))
	}
	return endDocument(doc, start)
}

func appendMetadata(doc []byte, metadata map[string]string) []byte {
	if len(metadata) == 0 {
		return doc
	}
	start, doc := bsoncore.AppendDocumentElementStart(doc, "metadata")
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		doc = bsoncore.AppendStringElement(doc, key, metadata[key])
	}
	return endDocument(doc, start)
}

func appendText[Text ~string](doc []byte, name string, text Text) []byte {
	if text == "" {
		return doc
	}
	return bsoncore.AppendStringElement(doc, name, string(text))
}

func appendTime(doc []byte, name string, t contract.Time) []byte {
	if t.IsZero() {
		return doc
	}
	return bsoncore.AppendTimeElement(doc, name, t.Time)
}

func endDocument(doc []byte, start int32) []byte {
	doc, _ = bsoncore.AppendDocumentEnd(doc, start) // It fails only on a start that the driver did not give.
	return doc
}

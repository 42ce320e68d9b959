// Package rules decides what an order may hold and how it may change. It touches no store: each function takes an
// order and a request, and gives the next order or the error that names every fault.
package rules

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxQuantity is the largest integer that every JSON reader keeps exact.
	maxQuantity     = 1<<53 - 1
	maxAddressField = 1000
	maxMetadataKeys = 1000
	// Free text is bounded by the size of the whole order, which the store checks.
	freeText = math.MaxInt
)

// inputFields are all of an order's but deleted.
var inputFields = slices.DeleteFunc(slices.Clone(contract.OrderFields), func(name string) bool { return name == "deleted" })

// merge reads a body onto an order as a JSON Merge Patch: null unsets, objects merge, and all else replaces.
func merge(body *input.Body, order *contract.Order, creating bool) {
	for name := range body.Fields(inputFields...) {
		switch name {
		case "id", "total", "updatedAt":
			body.Raw()
		case "version":
			if creating {
				body.Raw()
			} else if !body.Null() {
				order.Version = body.Int(0, math.MaxInt64)
			}
		case "externalId":
			order.ExternalID = body.Text(input.MaxIdentifier)
		case "customerId":
			order.CustomerID = body.Text(input.MaxIdentifier)
		case "status":
			order.Status = input.Parsed(body, input.ParseStatus)
		case "currency":
			order.Currency = input.Parsed(body, parseCurrency)
		case "items":
			order.Items = readItems(body)
		case "shippingAddress":
			mergeAddress(body, &order.ShippingAddress)
		case "deliveryDate":
			order.DeliveryDate = input.Parsed(body, parseDate)
		case "note":
			order.Note = body.Text(freeText)
		case "metadata":
			order.Metadata = mergeMetadata(body, order.Metadata)
		default:
			order.TimeField(name).Time = input.Parsed(body, input.ParseTime)
		}
	}
}

func readItems(body *input.Body) (items []contract.Item) {
	for range body.Elements(contract.MaxOrderItems) {
		var item contract.Item
		before, isObject := len(body.Faults), body.Kind() == '{' || body.Kind() == 'n'
		for name := range body.Fields("sku", "name", "quantity", "unitPrice") {
			switch name {
			case "sku":
				item.SKU = body.Text(input.MaxIdentifier)
			case "name":
				item.Name = body.Text(freeText)
			case "quantity":
				item.Quantity = body.Int(-maxQuantity, maxQuantity)
			case "unitPrice":
				item.UnitPrice = input.ParsedNumber(body, money.Parse)
			}
		}
		if isObject && item.SKU == "" {
			body.Require("sku", before, "is required")
		}
		if isObject && item.Quantity == 0 {
			body.Require("quantity", before, "is required, and must not be 0")
		}
		if isObject && item.UnitPrice == "" {
			body.Require("unitPrice", before, "is required")
		}
		items = append(items, item)
	}
	return items
}

func mergeAddress(body *input.Body, address *contract.Address) {
	if body.Null() {
		*address = contract.Address{}
		return
	}
	for name := range body.Fields(contract.AddressFields...) {
		*address.Field(name) = body.Text(maxAddressField)
	}
}

func mergeMetadata(body *input.Body, current map[string]string) map[string]string {
	if body.Null() {
		return nil
	}
	merged := map[string]string{}
	maps.Copy(merged, current)
	for key := range body.Members() {
		if _, err := input.ParseIdentifier(key); err != nil || key == "" || strings.ContainsRune(key, 0) {
			body.Raw()
			body.Fault("a key must have 1 to %d characters, and no NUL", input.MaxIdentifier)
		} else if body.Null() {
			delete(merged, key)
		} else {
			merged[key] = body.Text(freeText)
		}
	}
	if len(merged) > maxMetadataKeys {
		body.Fault("must have at most %d keys", maxMetadataKeys)
	}
	return merged
}

func parseDate(text string) (string, error) {
	text = strings.TrimSpace(text)
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", errors.New("must be a date as YYYY-MM-DD, such as 2027-01-09")
	}
	return text, nil
}

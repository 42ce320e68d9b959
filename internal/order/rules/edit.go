package rules

import (
	"cmp"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

var (
	statusField    = schema.Order.Field("status")
	createdAtField = schema.Order.Field("createdAt")
	itemsField     = schema.Order.Field("items")
	metadataField  = schema.Order.Field("metadata")
	paymentsField  = schema.Order.Field("payments")
	shipmentsField = schema.Order.Field("shipments")
	refundsField   = schema.Order.Field("refunds")

	// pricedFields decide what is owed and what is shipped. They change only while the order is open.
	pricedFields = []*schema.Field{
		itemsField, schema.Order.Field("charges"), schema.Order.Field("taxIncluded"), schema.Order.Field("currency"),
	}

	// fixedFields are those that an edit cannot change, in the order in which an error lists them. The status has a
	// message of its own.
	fixedFields = append([]*schema.Field{createdAtField}, schema.Order.Where(func(field *schema.Field) bool {
		return field.SetBy == schema.ByCreate && field != statusField && field != createdAtField
	})...)
)

// ExternalID returns the external id that an edit sets, if any. It fails only on a body that is not JSON.
func ExternalID(edit []byte) (externalID string, err error) {
	body := input.NewBody(edit)
	for name := range body.Members() {
		if name == "externalId" {
			externalID = body.Text(input.MaxIdentifier)
		} else {
			body.Raw()
		}
	}
	if err := body.Err(); contract.HasCode(err, contract.CodeMalformedRequest) {
		return "", err
	}
	return externalID, nil
}

// Replace is the order after a PUT.
func Replace(current contract.Order, whole []byte) (contract.Order, error) {
	r := reader{Body: input.NewBody(whole), current: &current}
	next := contract.Order{ID: current.ID, Version: current.Version}
	r.merge(&next)
	// A PUT keeps what it leaves out and could not change, so a client need not know every field.
	closed := !isOpen(&current)
	for _, field := range schema.Order.Fields {
		fixed := field.SetBy != schema.ByCaller || closed && !field.Required && slices.Contains(pricedFields, field)
		if fixed && field != schema.Version && !field.IsSet(schema.Of(&next)) && !slices.Contains(r.emptied, field) {
			field.Copy(schema.Of(&next), schema.Of(&current))
		}
	}
	for i := 0; closed && i < min(len(next.Items), len(current.Items)); i++ {
		keepItemDetails(&next.Items[i], current.Items[i])
	}
	return checkEdit(r.Body, current, next)
}

func keepItemDetails(next *contract.Item, current contract.Item) {
	next.Discount = cmp.Or(next.Discount, current.Discount)
	next.Tax = cmp.Or(next.Tax, current.Tax)
	next.TaxRate = cmp.Or(next.TaxRate, current.TaxRate)
	if next.Metadata == nil {
		next.Metadata = current.Metadata
	}
}

// Patch is the order after a JSON Merge Patch.
func Patch(current contract.Order, patch []byte) (contract.Order, error) {
	r, next := reader{Body: input.NewBody(patch), current: &current}, current
	r.merge(&next)
	return checkEdit(r.Body, current, next)
}

// CheckDeletion honours the version in a body, which a deletion seldom has.
func CheckDeletion(current contract.Order, raw []byte) error {
	r, named := reader{Body: input.NewBody(raw), current: &current}, contract.Order{Version: current.Version}
	r.merge(&named)
	if err := r.Err(); err != nil || named.Version == current.Version {
		return err
	}
	return VersionMismatch(current.Version)
}

// checkEdit judges only what the edit changes, so an order stays editable if a create would now refuse it.
func checkEdit(body *input.Body, current, next contract.Order) (contract.Order, error) {
	if next.Version != current.Version && !body.Faults.Has("version") {
		return next, VersionMismatch(current.Version)
	}
	changed := func(field *schema.Field) bool { return !field.Equal(schema.Of(&next), schema.Of(&current)) }
	if changed(statusField) {
		body.Require("status", 0, "changes only by POST to the order's approval, payment, shipment, delivery or cancellation")
	}
	for _, field := range fixedFields {
		if changed(field) && field.Kind == schema.List {
			body.Require(field.Name, 0, "cannot be changed; the list only grows, by POST to the order's "+field.Name)
		} else if changed(field) {
			body.Require(field.Name, 0, "cannot be changed")
		}
	}
	requireFields(body, schema.Of(&next), 0)
	if len(body.Faults) == 0 {
		body.Faults = setTotals(&next)
	}
	checkDeliveryDate(&body.Faults, next.DeliveryDate, current.CreatedAt.Time)
	if err := body.Err(); err != nil {
		return next, err
	}
	if !isOpen(&current) && slices.ContainsFunc(pricedFields, changed) {
		return next, contract.Errorf(contract.CodeInvalidState,
			"Items, charges, taxIncluded and currency change only while an order is PENDING or APPROVED and has no payment "+
				"or shipment. This one is %s; payments: %d, shipments: %d.", current.Status, len(current.Payments), len(current.Shipments))
	}
	copyLists(&next)
	formatAmounts(schema.Of(&next), next.Currency)
	return next, nil
}

func isOpen(order *contract.Order) bool {
	return (order.Status == contract.StatusPending || order.Status == contract.StatusApproved) && !hasEntries(order)
}

// copyLists gives the order lists of its own, so that its amounts can be rewritten in place.
func copyLists(order *contract.Order) {
	schema.Of(order).Walk(func(field *schema.Field, record schema.Record) {
		if field.Kind == schema.List {
			field.Resize(record, field.Len(record))
		}
	})
}

// VersionMismatch is the error for a request made for another version than the order's.
func VersionMismatch(current int64) error {
	return contract.Errorf(contract.CodeVersionMismatch,
		"The order is at version %d. Read it again and repeat the change.", current)
}

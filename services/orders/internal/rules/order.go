package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

var (
	statusField    = schema.Order.Field("status")
	createdAtField = schema.Order.Field("createdAt")
	itemsField     = schema.Order.Field("items")
	metadataField  = schema.Order.Field("metadata")

	// fixedFields are those that an edit cannot change, in the order in which an error lists them. The status has a
	// message of its own.
	fixedFields = append([]*schema.Field{createdAtField}, schema.Order.Where(func(field *schema.Field) bool {
		return field.SetBy == schema.ByCreate && field != statusField && field != createdAtField
	})...)
)

// Draft reads a new order. Dated completes it when its time of creation is known.
func Draft(body *input.Body) (contract.Order, error) {
	var order contract.Order
	merge(body, &order, true)
	order.Status = cmp.Or(order.Status, contract.StatusPending)
	complete(body, &order)
	// A valid request has its delivery date checked later, by Dated, so that a repeat is still replayed after that
	// date. A faulty one is checked now, so that its error lists every fault.
	if len(body.Faults) > 0 && !body.Faults.Has("createdAt") {
		checkDeliveryDate(&body.Faults, order.DeliveryDate, cmp.Or(order.CreatedAt.Time, time.Now()))
	}
	return order, body.Err()
}

// Dated is the draft as created now, unless it brought its own time.
func Dated(draft contract.Order, now contract.Time) (contract.Order, error) {
	if draft.CreatedAt.IsZero() {
		draft.CreatedAt = now
	}
	var faults input.Faults
	checkDeliveryDate(&faults, draft.DeliveryDate, draft.CreatedAt.Time)
	return draft, faults.Err(contract.CodeValidationFailed)
}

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
	body := input.NewBody(whole)
	next := contract.Order{ID: current.ID, Version: current.Version}
	merge(body, &next, false)
	// A PUT keeps what it cannot set.
	for _, field := range schema.Order.Fields {
		if field.SetBy != schema.ByCaller && field != schema.Version && !field.IsSet(schema.Of(&next)) {
			field.Copy(schema.Of(&next), schema.Of(&current))
		}
	}
	return checkEdit(body, current, next)
}

// Patch is the order after a JSON Merge Patch.
func Patch(current contract.Order, patch []byte) (contract.Order, error) {
	body, next := input.NewBody(patch), current
	merge(body, &next, false)
	return checkEdit(body, current, next)
}

// CheckDeletion honours the version in a body, which a deletion seldom has.
func CheckDeletion(current contract.Order, raw []byte) error {
	body, named := input.NewBody(raw), contract.Order{Version: current.Version}
	merge(body, &named, false)
	if err := body.Err(); err != nil || named.Version == current.Version {
		return err
	}
	return VersionMismatch(current.Version)
}

func checkEdit(body *input.Body, current, next contract.Order) (contract.Order, error) {
	if next.Version != current.Version && !body.Faults.Has("version") {
		return next, VersionMismatch(current.Version)
	}
	if next.Status != current.Status {
		body.Require("status", 0, "changes only by POST to the order's approval, payment, shipment, delivery or cancellation")
	}
	for _, field := range fixedFields {
		if !field.Equal(schema.Of(&next), schema.Of(&current)) {
			body.Require(field.Name, 0, "cannot be changed")
		}
	}
	copyLists(&next)
	complete(body, &next)
	checkDeliveryDate(&body.Faults, next.DeliveryDate, current.CreatedAt.Time)
	if err := body.Err(); err != nil {
		return next, err
	}
	open := current.Status == contract.StatusPending || current.Status == contract.StatusApproved
	if !open && (next.Currency != current.Currency || !itemsField.Equal(schema.Of(&next), schema.Of(&current))) {
		return next, contract.Errorf(contract.CodeInvalidState,
			"Items and currency change only while an order is PENDING or APPROVED; this one is %s.", current.Status)
	}
	return next, nil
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

// complete checks what every order needs and, if the body is valid, formats its amounts and sets its total.
func complete(body *input.Body, order *contract.Order) {
	requireFields(body, schema.Of(order), 0)
	if len(body.Faults) > 0 || len(order.Items) == 0 {
		return
	}
	sum := decimal.Zero
	for i, item := range order.Items {
		line := money.Line(item)
		if !money.Fits(line) {
			body.Faults.Add(fmt.Sprintf("items[%d].unitPrice", i), "times the quantity %s", money.ErrTooLarge)
		}
		sum = sum.Add(line)
	}
	if len(body.Faults) == 0 && !money.Fits(sum) {
		body.Faults.Add("items", "their total %s", money.ErrTooLarge)
	}
	order.Total = contract.Money(sum.String())
	decimals, _ := currencyDecimals(order.Currency)
	schema.Of(order).Walk(func(field *schema.Field, record schema.Record) {
		if field.Kind == schema.Money && *field.Money(record) != "" {
			*field.Money(record) = money.Format(*field.Money(record), decimals)
		}
	})
}

func checkDeliveryDate(faults *input.Faults, date string, createdAt time.Time) {
	if date == "" {
		return
	}
	// A day of slack, as the customer's date may be behind UTC's.
	if earliest := createdAt.UTC().AddDate(0, 0, -1).Format(time.DateOnly); date < earliest {
		faults.Add("deliveryDate", "must be %s or later, at most one day before createdAt", earliest)
	}
}

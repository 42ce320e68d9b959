package rules

import (
	"time"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Draft reads a new order. Dated completes it when its time of creation is known.
func Draft(body *input.Body) (contract.Order, error) {
	var order contract.Order
	(&reader{Body: body}).merge(&order)
	requireFields(body, schema.Of(&order), 0)
	if len(body.Faults) == 0 {
		body.Faults = completeDraft(&order)
	}
	// A valid request has its times checked later, by Dated, so that a repeat is still replayed when they have passed.
	// A faulty one is checked now, so that its error lists every fault.
	if len(body.Faults) > 0 && !body.Faults.Has("createdAt") {
		body.Faults = append(body.Faults, dateOrder(&order, contract.NewTime(time.Now()))...)
	}
	return order, body.Err()
}

// Names returns an order's externalId or, if it has none, its id. It reads no more of the JSON than it must, and leaves
// all faults to Draft.
func Names(order []byte) (externalID, id string) {
	body := input.NewBody(order)
	for name := range body.Members() {
		switch name {
		case "externalId":
			externalID = body.Text(input.MaxIdentifier)
		case "id":
			id = input.ParsedNumber(body, checkID)
		default:
			body.Raw()
		}
		if externalID != "" {
			return externalID, ""
		}
	}
	return "", id
}

// Given reads only the values that a body gives, each in its one spelling. It does not relate them, as Draft does.
func Given(body *input.Body) (order contract.Order, err error) {
	(&reader{Body: body}).merge(&order)
	return order, body.Err()
}

// completeDraft sets the totals and the status of an order whose single values are all valid.
func completeDraft(order *contract.Order) input.Faults {
	given := *order
	if faults := setTotals(order); faults != nil {
		return faults
	}
	if faults := checkGivenTotals(&given, order); faults != nil {
		return faults
	}
	formatAmounts(schema.Of(order), order.Currency)
	if !hasEntries(order) {
		return setStatus(order, false, false)
	}
	b, faults := balanceOf(order)
	if faults != nil {
		return faults
	}
	paid, shipped := len(order.Payments) > 0 && b.owed.IsZero(), len(order.Shipments) > 0 && b.shipped
	return append(checkListsAreWhole(order, b), setStatus(order, paid, shipped)...)
}

// Dated is the draft as created now, unless it brought its own time.
func Dated(draft contract.Order, now contract.Time) (contract.Order, error) {
	if faults := dateOrder(&draft, now); faults != nil || !hasEntries(&draft) {
		return draft, faults.Err(contract.CodeValidationFailed)
	}
	b, _ := balanceOf(&draft) // Draft has found no fault in it.
	if draft.PaidAt.IsZero() && b.owed.IsZero() {
		draft.PaidAt = latestEntry(&draft, paymentsField)
	}
	if draft.ShippedAt.IsZero() && b.shipped {
		draft.ShippedAt = latestEntry(&draft, shipmentsField)
	}
	return draft, checkRoom(&draft, b)
}

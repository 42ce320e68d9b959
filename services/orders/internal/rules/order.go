package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// fixedTimes cannot be changed by an edit.
var fixedTimes = []string{"createdAt", "approvedAt", "paidAt", "shippedAt", "deliveredAt", "cancelledAt"}

// Draft reads a new order. Dated completes it when its time of creation is known.
func Draft(body *input.Body) (contract.Order, error) {
	var order contract.Order
	merge(body, &order, true)
	order.Status = cmp.Or(order.Status, contract.StatusPending)
	complete(body, &order)
	// A faulty request is never stored, so the present stands in for its time. A sound one waits for Dated, because
	// a repeat must be replayed even after its delivery date has passed.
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
	body, next := input.NewBody(whole), contract.Order{ID: current.ID, Version: current.Version}
	merge(body, &next, false)
	next.Status = cmp.Or(next.Status, current.Status)
	for _, name := range fixedTimes {
		*next.TimeField(name) = cmp.Or(*next.TimeField(name), *current.TimeField(name))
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
	for _, name := range fixedTimes {
		if !next.TimeField(name).Equal(current.TimeField(name).Time) {
			body.Require(name, 0, "cannot be changed")
		}
	}
	next.Items = slices.Clone(next.Items)
	complete(body, &next)
	checkDeliveryDate(&body.Faults, next.DeliveryDate, current.CreatedAt.Time)
	if err := body.Err(); err != nil {
		return next, err
	}
	open := current.Status == contract.StatusPending || current.Status == contract.StatusApproved
	if !open && (next.Currency != current.Currency || !slices.Equal(next.Items, current.Items)) {
		return next, contract.Errorf(contract.CodeInvalidState,
			"Items and currency change only while an order is PENDING or APPROVED; this one is %s.", current.Status)
	}
	return next, nil
}

// VersionMismatch is the error for a request made for another version than the order's.
func VersionMismatch(current int64) error {
	return contract.Errorf(contract.CodeVersionMismatch, "The order is at version %d. Read it again and repeat the change.", current)
}

// complete checks what every order needs and, if the body is sound, writes its prices for its currency and sums them.
func complete(body *input.Body, order *contract.Order) {
	if order.Currency == "" {
		body.Require("currency", 0, "is required")
	}
	if len(order.Items) == 0 {
		body.Require("items", 0, "must have at least one item")
	}
	if len(body.Faults) > 0 || len(order.Items) == 0 {
		return
	}
	decimals, _ := currencyDecimals(order.Currency)
	sum := decimal.Zero
	for i, item := range order.Items {
		order.Items[i].UnitPrice = money.Format(item.UnitPrice, decimals)
		line := money.Line(item)
		if !money.Fits(line) {
			body.Faults.Add(fmt.Sprintf("items[%d].unitPrice", i), "times the quantity %s", money.ErrTooLarge)
		}
		sum = sum.Add(line)
	}
	if len(body.Faults) == 0 && !money.Fits(sum) {
		body.Faults.Add("items", "their total %s", money.ErrTooLarge)
	}
	order.Total = money.Format(contract.Money(sum.String()), decimals)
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

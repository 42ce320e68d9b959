package rules

import (
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// EntryList is one of an order's lists that only grow.
type EntryList struct {
	// Action is that of the event which an added entry makes.
	Action contract.Action
	field  *schema.Field
	// enter books the list's last entry, and takes the transition that it completes.
	enter func(*contract.Order, *balance) error
}

// EntryLists are the payments, the shipments and the refunds.
var EntryLists = []EntryList{
	{contract.ActionPayment, paymentsField, enterPayment},
	{contract.ActionShipment, shipmentsField, enterShipment},
	{contract.ActionRefund, refundsField, enterRefund},
}

// Name is the list's name, in JSON and in its route.
func (l EntryList) Name() string { return l.field.Name }

// Add is the order with the body as the list's last entry.
func (l EntryList) Add(order contract.Order, raw []byte, now contract.Time) (contract.Order, error) {
	b, faults := balanceOf(&order)
	if faults != nil {
		return order, faults.Err(contract.CodeInvalidState)
	}
	record := schema.Of(&order)
	last := l.field.Len(record)
	l.field.Resize(record, last+1)
	entry, body := l.field.Element(record, last), input.NewBody(raw)
	(&reader{Body: body}).mergeObject(entry)
	body.Faults = append(body.Faults, dateEntry(entry, order.CreatedAt, now)...)
	if err := body.Err(); err != nil {
		return order, err
	}
	formatAmounts(entry, order.Currency)
	if err := l.enter(&order, b); err != nil {
		return order, err
	}
	return order, checkRoom(&order, b)
}

func enterPayment(order *contract.Order, b *balance) error {
	if order.Status == contract.StatusCancelled {
		return paymentStep.check(order)
	}
	if faults := b.pay(order.Payments[len(order.Payments)-1]); faults != nil {
		return faults.Err(contract.CodeValidationFailed)
	}
	if b.owed.IsZero() {
		paymentStep.advance(order, latestEntry(order, paymentsField))
	}
	return nil
}

func enterShipment(order *contract.Order, b *balance) error {
	shipment := &order.Shipments[len(order.Shipments)-1]
	// For an order that has been shipped, the balance names the line that has nothing left.
	if !b.shipped || len(shipment.Items) == 0 {
		if err := shipmentStep.check(order); err != nil {
			return err
		}
	}
	if faults := b.ship(shipment); faults != nil {
		return faults.Err(contract.CodeValidationFailed)
	}
	if b.shipped {
		shipmentStep.advance(order, latestEntry(order, shipmentsField))
	}
	return nil
}

func enterRefund(order *contract.Order, b *balance) error {
	faults := b.refund(order.Refunds[len(order.Refunds)-1])
	order.RefundedTotal = inCurrency(b.refunded, order.Currency)
	return faults.Err(contract.CodeValidationFailed)
}

// settle adds the entry for all that the transition finds left to pay or ship. checkRoom has kept room for it.
func settle(order *contract.Order, transition contract.Transition, now contract.Time) error {
	if transition != contract.Payment && transition != contract.Shipment {
		return nil
	}
	b, faults := balanceOf(order)
	if transition == contract.Payment && b.owed.IsPositive() {
		order.Payments = append(order.Payments, contract.OrderPayment{Amount: inCurrency(b.owed, order.Currency), At: now})
	}
	if lines := b.unshipped(); transition == contract.Shipment && len(lines) > 0 {
		order.Shipments = append(order.Shipments, contract.OrderShipment{At: now, Items: lines})
	}
	return faults.Err(contract.CodeInvalidState)
}

func hasEntries(order *contract.Order) bool {
	return len(order.Payments) > 0 || len(order.Shipments) > 0 || len(order.Refunds) > 0
}

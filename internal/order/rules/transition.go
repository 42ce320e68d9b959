package rules

import (
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// Step is a change of status.
type Step struct {
	Name contract.Transition
	from []contract.Status
	to   contract.Status
	time *schema.Field
}

var (
	paymentStep  = newStep(contract.Payment, contract.StatusPaid, "paidAt", contract.StatusPending, contract.StatusApproved)
	shipmentStep = newStep(contract.Shipment, contract.StatusShipped, "shippedAt", contract.StatusApproved, contract.StatusPaid)
)

// Steps is the life of an order.
var Steps = []Step{
	newStep(contract.Approval, contract.StatusApproved, "approvedAt", contract.StatusPending),
	paymentStep,
	shipmentStep,
	newStep(contract.Delivery, contract.StatusDelivered, "deliveredAt", contract.StatusShipped),
	newStep(contract.Cancellation, contract.StatusCancelled, "cancelledAt",
		contract.StatusPending, contract.StatusApproved, contract.StatusPaid),
}

func newStep(name contract.Transition, to contract.Status, timeField string, from ...contract.Status) Step {
	return Step{Name: name, from: from, to: to, time: schema.Order.Field(timeField)}
}

// Take is the order after the step, with the body's metadata merged in.
func (s Step) Take(current contract.Order, raw []byte, now contract.Time) (contract.Order, error) {
	r, order := reader{Body: input.NewBody(raw), current: &current}, current
	for range r.Fields(metadataField.Name) {
		// Clients that write every field send null for no metadata, which must not wipe the order's.
		if !r.Null() {
			r.mergeMap(metadataField, schema.Of(&order))
		}
	}
	if err := r.Err(); err != nil {
		return order, err
	}
	if err := s.check(&order); err != nil {
		return order, err
	}
	if err := settle(&order, s.Name, now); err != nil {
		return order, err
	}
	s.advance(&order, now)
	return order, nil
}

// check fails if the order cannot take the step.
func (s Step) check(order *contract.Order) error {
	onInvoice := s.Name == contract.Payment && isSent(order.Status)
	switch {
	case slices.Contains(s.from, order.Status), onInvoice && order.PaidAt.IsZero():
		return nil
	case onInvoice:
		return contract.Errorf(contract.CodeInvalidState, "The order was already paid at %s.", order.PaidAt)
	case s.Name == contract.Cancellation && order.Status == contract.StatusCancelled:
		return contract.Errorf(contract.CodeOrderAlreadyCancelled, "The order is already cancelled.")
	}
	return contract.Errorf(contract.CodeInvalidState, "The order is %s; its %s needs one of %v.", order.Status, s.Name, s.from)
}

// advance never overwrites a time. An order that is paid after it was sent keeps its status.
func (s Step) advance(order *contract.Order, at contract.Time) {
	// For an order that was created as PAID, the status may be the only sign that it is paid.
	if order.Status == contract.StatusPaid && order.PaidAt.IsZero() {
		order.PaidAt = order.CreatedAt
	}
	if slices.Contains(s.from, order.Status) {
		order.Status = s.to
	}
	if !s.time.IsSet(schema.Of(order)) {
		*s.time.Time(schema.Of(order)) = at
	}
}

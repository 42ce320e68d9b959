package rules

import (
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Step is a change of status.
type Step struct {
	Name contract.Transition
	from []contract.Status
	to   contract.Status
	time string
}

// Steps is the life of an order.
var Steps = []Step{
	{contract.Approval, []contract.Status{contract.StatusPending}, contract.StatusApproved, "approvedAt"},
	{contract.Payment, []contract.Status{contract.StatusPending, contract.StatusApproved}, contract.StatusPaid, "paidAt"},
	{contract.Shipment, []contract.Status{contract.StatusApproved, contract.StatusPaid}, contract.StatusShipped, "shippedAt"},
	{contract.Delivery, []contract.Status{contract.StatusShipped}, contract.StatusDelivered, "deliveredAt"},
	{contract.Cancellation, []contract.Status{contract.StatusPending, contract.StatusApproved, contract.StatusPaid}, contract.StatusCancelled, "cancelledAt"},
}

// Take is the order after the step, with the body's metadata merged in.
func (s Step) Take(order contract.Order, raw []byte, now contract.Time) (contract.Order, error) {
	body := input.NewBody(raw)
	for range body.Fields("metadata") {
		// Clients that write every field send null for no metadata, which must not wipe the order's.
		if !body.Null() {
			order.Metadata = mergeMetadata(body, order.Metadata)
		}
	}
	if err := body.Err(); err != nil {
		return order, err
	}
	sent := order.Status == contract.StatusShipped || order.Status == contract.StatusDelivered
	switch {
	case slices.Contains(s.from, order.Status):
		order.Status = s.to
	case s.Name == contract.Payment && sent && order.PaidAt.IsZero():
		// Paid on invoice: the status stays.
	case s.Name == contract.Payment && sent:
		return order, contract.Errorf(contract.CodeInvalidState, "The order was already paid at %s.", order.PaidAt)
	case s.Name == contract.Cancellation && order.Status == contract.StatusCancelled:
		return order, contract.Errorf(contract.CodeOrderAlreadyCancelled, "The order is already cancelled.")
	default:
		return order, contract.Errorf(contract.CodeInvalidState, "The order is %s; its %s needs one of %v.", order.Status, s.Name, s.from)
	}
	*order.TimeField(s.time) = now
	return order, nil
}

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

// Steps is the life of an order.
var Steps = []Step{
	newStep(contract.Approval, contract.StatusApproved, "approvedAt", contract.StatusPending),
	newStep(contract.Payment, contract.StatusPaid, "paidAt", contract.StatusPending, contract.StatusApproved),
	newStep(contract.Shipment, contract.StatusShipped, "shippedAt", contract.StatusApproved, contract.StatusPaid),
	newStep(contract.Delivery, contract.StatusDelivered, "deliveredAt", contract.StatusShipped),
	newStep(contract.Cancellation, contract.StatusCancelled, "cancelledAt",
		contract.StatusPending, contract.StatusApproved, contract.StatusPaid),
}

func newStep(name contract.Transition, to contract.Status, timeField string, from ...contract.Status) Step {
	return Step{Name: name, from: from, to: to, time: schema.Order.Field(timeField)}
}

// Take is the order after the step, with the body's metadata merged in.
func (s Step) Take(order contract.Order, raw []byte, now contract.Time) (contract.Order, error) {
	body := input.NewBody(raw)
	for range body.Fields(metadataField.Name) {
		// Clients that write every field send null for no metadata, which must not wipe the order's.
		if !body.Null() {
			mergeMap(body, metadataField, schema.Of(&order))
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
		return order, contract.Errorf(contract.CodeInvalidState,
			"The order is %s; its %s needs one of %v.", order.Status, s.Name, s.from)
	}
	*s.time.Time(schema.Of(&order)) = now
	return order, nil
}

package rules

import (
	"cmp"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func isSent(status contract.Status) bool {
	return status == contract.StatusShipped || status == contract.StatusDelivered
}

// setStatus gives a new order the status that its times and lists imply, or checks the one that it brought. That may be
// a later one, as an order from elsewhere need not have every time. paid and shipped say that those lists are complete.
func setStatus(order *contract.Order, paid, shipped bool) (faults input.Faults) {
	implied, evidence := impliedStatus(order, paid, shipped)
	order.Status = cmp.Or(order.Status, implied)
	earlier := slices.Index(contract.Statuses, order.Status) < slices.Index(contract.Statuses, implied)
	if earlier || order.Status == contract.StatusCancelled && isSent(implied) {
		faults.Add("status", "is %s, but by its %s the order is %s", order.Status, evidence, implied)
	}
	return faults
}

// impliedStatus also names the field that implies it.
func impliedStatus(order *contract.Order, paid, shipped bool) (status contract.Status, evidence string) {
	switch {
	case !order.CancelledAt.IsZero():
		return contract.StatusCancelled, "cancelledAt"
	case !order.DeliveredAt.IsZero():
		return contract.StatusDelivered, "deliveredAt"
	case !order.ShippedAt.IsZero():
		return contract.StatusShipped, "shippedAt"
	case shipped:
		return contract.StatusShipped, "shipments"
	case !order.PaidAt.IsZero():
		return contract.StatusPaid, "paidAt"
	case paid:
		return contract.StatusPaid, "payments"
	case !order.ApprovedAt.IsZero():
		return contract.StatusApproved, "approvedAt"
	case len(order.Shipments) > 0:
		return contract.StatusApproved, "shipments"
	}
	return contract.StatusPending, ""
}

// checkListsAreWhole refuses a new order that says it is paid or shipped, and lists only a part of that.
func checkListsAreWhole(order *contract.Order, b *balance) (faults input.Faults) {
	claim := func(field string, made bool, reason string) {
		if made {
			faults.Add(field, "%s", reason)
		}
	}
	if len(order.Payments) > 0 && b.owed.IsPositive() {
		reason := "says that the order is paid, but its payments leave " + string(inCurrency(b.owed, order.Currency)) + " owed"
		claim("status", order.Status == contract.StatusPaid, reason)
		claim("paidAt", !order.PaidAt.IsZero(), reason)
	}
	if len(order.Shipments) > 0 && !b.shipped {
		const reason = "says that the order is shipped, but its shipments lack a part of its items"
		claim("status", isSent(order.Status), reason)
		claim("shippedAt", !order.ShippedAt.IsZero(), reason)
		claim("deliveredAt", !order.DeliveredAt.IsZero(), reason)
	}
	return faults
}

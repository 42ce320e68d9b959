package sample

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// advance gives a pending order the status, with the times and entries of the steps that lead to it.
func advance(random *rand.Rand, order *contract.Order, status contract.Status) {
	switch status {
	case contract.StatusApproved:
		order.ApprovedAt = after(order, time.Minute)
	case contract.StatusPaid:
		Pay(random, order)
	case contract.StatusShipped:
		Pay(random, order)
		ship(random, order)
	case contract.StatusDelivered:
		Pay(random, order)
		ship(random, order)
		order.DeliveredAt = after(order, 70*time.Hour)
		if random.IntN(5) == 0 {
			refundAnItem(random, order)
		}
	case contract.StatusCancelled:
		order.CancelledAt = after(order, time.Hour)
		if random.IntN(4) == 0 {
			Pay(random, order)
			at := order.CancelledAt
			order.Refunds = []contract.OrderRefund{{Amount: total(*order), At: at, Reference: reference(random, "re_", at)}}
		}
	}
	order.Status = status
}

// after is a time in the order's life. In a young order, what would still be to come happens as it is created.
func after(order *contract.Order, delay time.Duration) contract.Time {
	const longestLife = 10 * 24 * time.Hour
	if time.Since(order.CreatedAt.Time) < longestLife {
		return order.CreatedAt
	}
	return contract.NewTime(order.CreatedAt.Add(delay))
}

// Pay makes a pending sample order a paid one.
func Pay(random *rand.Rand, order *contract.Order) {
	order.Status, order.PaidAt = contract.StatusPaid, after(order, 90*time.Second)
	order.Payments = []contract.OrderPayment{{
		Amount: total(*order), At: order.PaidAt, Method: pick(random, methods), Reference: reference(random, "ch_", order.PaidAt),
	}}
}

// ship sends all the items, now and then in two parcels.
func ship(random *rand.Rand, order *contract.Order) {
	lines := make([]contract.LineQuantity, len(order.Items))
	for i, item := range order.Items {
		lines[i] = contract.LineQuantity{Line: int64(i + 1), Quantity: item.Quantity}
	}
	send := func(delay time.Duration, items []contract.LineQuantity) {
		order.ShippedAt = after(order, delay)
		order.Shipments = append(order.Shipments, contract.OrderShipment{
			At: order.ShippedAt, Carrier: pick(random, carriers), Items: items,
			TrackingNumber: fmt.Sprintf("%012d%04d", order.ShippedAt.Unix(), random.IntN(10_000)),
		})
	}
	if len(lines) > 1 && random.IntN(6) == 0 {
		send(5*time.Hour, lines[:1])
		lines = lines[1:]
	}
	send(20*time.Hour, lines)
}

// refundAnItem gives back the price of one piece, less its share of the line's discount.
func refundAnItem(random *rand.Rand, order *contract.Order) {
	line := random.IntN(len(order.Items))
	item, at := order.Items[line], after(order, 6*24*time.Hour)
	order.Refunds = []contract.OrderRefund{{
		Amount: amount((item.Quantity*cents(item.UnitPrice) - cents(item.Discount)) / item.Quantity),
		At:     at, Reason: pick(random, reasons), Reference: reference(random, "re_", at),
		Items: []contract.LineQuantity{{Line: int64(line + 1), Quantity: 1}},
	}}
}

// reference is like a payment provider's id: a time, and then a random part.
func reference(random *rand.Rand, prefix string, at contract.Time) string {
	return prefix + strconv.FormatInt(at.Unix(), 36) + strconv.FormatUint(random.Uint64(), 36)
}

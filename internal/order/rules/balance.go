package rules

import (
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// balance is what an order has left to pay, ship and refund. Every entry passes through it, whether a create brings it
// or a later request adds it. After a fault it must not be used again.
type balance struct {
	currency                   string
	owed, refundable, refunded decimal.Decimal
	// toShip and toRefund have a quantity for each line. A return has 0.
	toShip, toRefund []int64
	// shipped says that the last shipment has gone. An order of only returns has nothing to ship even before that.
	shipped bool
}

// balanceOf enters the order's entries in turn, and stops at the first that is faulty. A shipment without items gets
// them.
func balanceOf(order *contract.Order) (*balance, input.Faults) {
	b := openingBalance(order)
	for i, payment := range order.Payments {
		if faults := b.pay(payment); faults != nil {
			return b, within("payments", i, faults)
		}
	}
	for i := range order.Shipments {
		if faults := b.ship(&order.Shipments[i]); faults != nil {
			return b, within("shipments", i, faults)
		}
	}
	for i, refund := range order.Refunds {
		if faults := b.refund(refund); faults != nil {
			return b, within("refunds", i, faults)
		}
	}
	return b, nil
}

// openingBalance counts an order that is paid or shipped, and has no entries for that, as paid or shipped in full.
func openingBalance(order *contract.Order) *balance {
	b := &balance{currency: order.Currency, toRefund: make([]int64, len(order.Items))}
	for i, item := range order.Items {
		b.toRefund[i] = max(item.Quantity, 0)
	}
	b.toShip = slices.Clone(b.toRefund)
	if len(order.Shipments) == 0 && isSent(order.Status) {
		clear(b.toShip)
		b.shipped = true
	}
	if total := money.Value(order.Total); total.IsPositive() {
		b.owed = total
	}
	if len(order.Payments) == 0 && (!order.PaidAt.IsZero() || order.Status == contract.StatusPaid) {
		b.owed, b.refundable = decimal.Decimal{}, b.owed
	}
	return b
}

func (b *balance) pay(payment contract.OrderPayment) input.Faults {
	amount := money.Value(payment.Amount)
	if faults := b.checkAmount(amount, b.owed, "is still owed"); faults != nil {
		return faults
	}
	b.owed, b.refundable = b.owed.Sub(amount), money.Sum(b.refundable, amount)
	return nil
}

func (b *balance) refund(refund contract.OrderRefund) input.Faults {
	amount := money.Value(refund.Amount)
	faults := b.checkAmount(amount, b.refundable, "was paid and not yet refunded")
	faults = append(faults, takeLines(b.toRefund, refund.Items, "refund")...)
	b.refundable, b.refunded = b.refundable.Sub(amount), money.Sum(b.refunded, amount)
	return faults
}

func (b *balance) checkAmount(amount, most decimal.Decimal, what string) (faults input.Faults) {
	if !amount.IsPositive() {
		faults.Add("amount", "must be more than zero")
	} else if amount.GreaterThan(most) {
		faults.Add("amount", "is %s, but only %s %s", inCurrency(amount, b.currency), inCurrency(most, b.currency), what)
	}
	return faults
}

// ship gives a shipment without items all that is left.
func (b *balance) ship(shipment *contract.OrderShipment) (faults input.Faults) {
	if len(shipment.Items) == 0 && b.shipped {
		faults.Add("items", "nothing is left to ship")
		return faults
	}
	if len(shipment.Items) == 0 {
		shipment.Items = b.unshipped()
	}
	faults = takeLines(b.toShip, shipment.Items, "ship")
	b.shipped = !slices.ContainsFunc(b.toShip, func(quantity int64) bool { return quantity > 0 })
	return faults
}

func (b *balance) unshipped() (lines []contract.LineQuantity) {
	for i, quantity := range b.toShip {
		if quantity > 0 {
			lines = append(lines, contract.LineQuantity{Line: int64(i + 1), Quantity: quantity})
		}
	}
	return lines
}

// takeLines subtracts the parts from what each line has left, and stops at the first that is faulty.
func takeLines(left []int64, parts []contract.LineQuantity, verb string) (faults input.Faults) {
	for i, part := range parts {
		switch {
		case part.Line < 1 || part.Line > int64(len(left)):
			faults.Add("line", "must be from 1 to %d, the number of the order's items", len(left))
		case part.Quantity < 1:
			faults.Add("quantity", "must be more than zero")
		case part.Quantity > left[part.Line-1]:
			faults.Add("quantity", "is %d, but line %d has only %d left to %s", part.Quantity, part.Line, left[part.Line-1], verb)
		default:
			left[part.Line-1] -= part.Quantity
			continue
		}
		return within("items", i, faults)
	}
	return nil
}

// within makes the faults of a list's element those of the list's owner.
func within(list string, index int, faults input.Faults) input.Faults {
	for i := range faults {
		faults[i].Field = fmt.Sprintf("%s[%d].%s", list, index, faults[i].Field)
	}
	return faults
}

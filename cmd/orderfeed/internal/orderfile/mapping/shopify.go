package mapping

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const (
	shopifyPreset       = "shopify"
	financialStatusPath = "metadata.financialStatus"
	lineStatusPath      = "shopify.lineStatus"
)

//go:embed shopify.yaml
var shopifyFile string

func shopifyMapping() Mapping {
	m, err := decode(strings.NewReader(shopifyFile))
	if err != nil {
		panic(err)
	}
	return m
}

var shopifyTargets = map[string]target{
	"shopify.subtotal": {kind: schema.Money}, "shopify.refunded": {kind: schema.Money}, "shopify.outstanding": {kind: schema.Money},
	"shopify.paymentMethod": {kind: schema.Text}, "shopify.paymentReference": {kind: schema.Text},
	lineStatusPath: {kind: schema.Text, ofItem: true},
}

// shopifyOtherColumns serve in a file that lacks the usual column.
var shopifyOtherColumns = map[string]string{
	"Billing Address1": "Billing Street", "Shipping Address1": "Shipping Street",
	"Payment Reference": "Payment ID", "Cancelled at": "Canceled at",
}

func (a *Assembler) amount(path string) decimal.Decimal {
	return money.Value(contract.Money(a.get(path).text))
}

func asMoney(amount decimal.Decimal) contract.Money { return contract.Money(amount.String()) }

func showAmount(amount decimal.Decimal) string { return string(money.Format(asMoney(amount), 2)) }

// keep puts in the order's metadata what its fields cannot hold.
func (a *Assembler) keep(key, text string) {
	if a.order.Metadata == nil {
		a.order.Metadata = map[string]string{}
	}
	a.order.Metadata[key] = text
}

// adjust tells the user of a value that had to be changed, and keeps the file's own.
func (a *Assembler) adjust(key, text, change string) {
	a.keep(key, text)
	a.adjustments = append(a.adjustments, fmt.Sprintf("%s; metadata.%s keeps the file's %s", change, key, text))
}

func (a *Assembler) completeShopify() error {
	if a.order.Total == "" {
		return errors.New("no row of the order has a Total, so its first row is missing")
	}
	a.dropRemovedLines()
	a.collectItems()
	a.dropApostrophes()
	a.alignTimes()
	if err := a.addShopifyCharges(); err != nil {
		return err
	}
	paid := a.addShopifyPayment()
	shipped := a.addShopifyShipment()
	switch order := &a.order; {
	case order.Status != "": // by the user's own mapping
	case !order.CancelledAt.IsZero():
		order.Status = contract.StatusCancelled
	case shipped:
		order.Status = contract.StatusShipped
	case paid:
		order.Status = contract.StatusPaid
	case a.financialStatus() == "authorized":
		order.Status = contract.StatusApproved
	}
	return nil
}

// dropRemovedLines leaves out the lines that an edit has set to a quantity of 0.
func (a *Assembler) dropRemovedLines() {
	var removed []string
	for _, l := range a.lines {
		if l.item.Quantity == 0 {
			removed = append(removed, cmp.Or(l.item.Name, l.item.SKU))
		}
	}
	if len(removed) > 0 && len(removed) < len(a.lines) {
		a.lines = slices.DeleteFunc(a.lines, func(l line) bool { return l.item.Quantity == 0 })
		a.keep("removedItems", strings.Join(removed, "\n"))
	}
}

// dropApostrophes removes what Shopify puts before numbers, so that spreadsheets keep them as text.
func (a *Assembler) dropApostrophes() {
	for _, address := range []*contract.Address{&a.order.BillingAddress, &a.order.ShippingAddress} {
		address.PostalCode, address.Phone = strings.TrimPrefix(address.PostalCode, "'"), strings.TrimPrefix(address.Phone, "'")
	}
	if phone, marked := strings.CutPrefix(a.order.Metadata["phone"], "'"); marked {
		a.keep("phone", phone)
	}
	for i, item := range a.order.Items {
		if digits, marked := strings.CutPrefix(item.SKU, "'"); marked && strings.Trim(digits, "0123456789") == "" {
			a.order.Items[i].SKU = digits
		}
	}
}

// alignTimes lets an order land that was moved into Shopify after it was paid or sent. The server takes no time that is
// more than a day before createdAt.
func (a *Assembler) alignTimes() {
	order := &a.order
	times := map[string]*contract.Time{"paidAt": &order.PaidAt, "fulfilledAt": &order.ShippedAt, "cancelledAt": &order.CancelledAt}
	for _, key := range slices.Sorted(maps.Keys(times)) {
		if at := times[key]; !at.IsZero() && at.Before(order.CreatedAt.Add(-24*time.Hour)) {
			a.adjust(key, at.String(), "a time more than a day before Created at is imported as Created at")
			*at = order.CreatedAt
		}
	}
}

func (a *Assembler) financialStatus() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(a.get(financialStatusPath).text)), " ", "_")
}

// addShopifyPayment adds one payment and one refund, as the file has only their sums, and no time for the refund.
func (a *Assembler) addShopifyPayment() (inFull bool) {
	order, total, refunded := &a.order, money.Value(a.order.Total), a.amount("shopify.refunded")
	var paid decimal.Decimal
	switch a.financialStatus() {
	case "paid", "partially_refunded", "refunded":
		// Outstanding Balance is no guide here: it also counts lines that were added later, and cents of conversion.
		paid, inFull = total, true
	case "partially_paid":
		if owed := a.amount("shopify.outstanding"); owed.IsPositive() {
			paid = total.Sub(owed)
		}
	}
	if refunded.IsZero() && a.financialStatus() == "refunded" && !a.table.has("shopify.refunded") {
		refunded = total
	}
	if refunded.IsPositive() && refunded.GreaterThan(total) { // by a change of the exchange rate
		a.adjust("refundedAmount", showAmount(refunded), "Refunded Amount is more than Total, so the refund is only the total")
		refunded = total
	}
	paid = decimal.Max(paid, refunded)
	inFull = inFull || paid.IsPositive() && paid.Equal(total)
	at := cmp.Or(order.PaidAt, order.CreatedAt)
	method, reference := a.get("shopify.paymentMethod").text, a.get("shopify.paymentReference").text
	if paid.IsPositive() {
		order.Payments = []contract.OrderPayment{{Amount: asMoney(paid), At: at, Method: method, Reference: reference}}
	}
	if refunded.IsPositive() {
		order.Refunds = []contract.OrderRefund{{Amount: asMoney(refunded), At: cmp.Or(order.CancelledAt, at)}}
	}
	if !paid.IsPositive() && method != "" {
		a.keep("paymentMethod", method)
	}
	if !paid.IsPositive() && reference != "" {
		a.keep("paymentReference", reference)
	}
	if !inFull && !order.PaidAt.IsZero() {
		a.keep("paidAt", order.PaidAt.String())
		order.PaidAt = contract.Time{}
	}
	return inFull
}

func isFulfilled(status string) bool {
	return strings.EqualFold(strings.TrimSpace(status), "fulfilled")
}

// addShopifyShipment lists what a partly fulfilled order has sent. A fulfilled order is shipped in full, although a tip
// or a removed line stays pending in it.
func (a *Assembler) addShopifyShipment() (inFull bool) {
	order := &a.order
	if isFulfilled(order.Metadata["fulfillmentStatus"]) {
		return true
	}
	shipment := contract.OrderShipment{At: cmp.Or(order.ShippedAt, order.PaidAt, order.CreatedAt)}
	for i, l := range a.lines {
		if l.fulfilled && l.item.Quantity > 0 {
			shipment.Items = append(shipment.Items, contract.LineQuantity{Line: int64(i + 1), Quantity: l.item.Quantity})
		}
	}
	if len(shipment.Items) > 0 {
		order.Shipments = []contract.OrderShipment{shipment}
	} else if !order.ShippedAt.IsZero() {
		a.keep("fulfilledAt", order.ShippedAt.String())
	}
	order.ShippedAt = contract.Time{}
	return len(shipment.Items) == len(a.lines)
}

package mapping

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// addShopifyCharges finds the reading of the order's amounts that gives its Total. The file does not say whether prices
// include tax, or what Discount Amount covers.
func (a *Assembler) addShopifyCharges() error {
	var goods, tips, onLines decimal.Decimal
	for _, item := range a.order.Items {
		goods, onLines = money.Sum(goods, money.Line(item)), money.Sum(onLines, money.Value(item.Discount))
		if item.Name == "Tip" && item.SKU == "" { // A tip is a line, but Subtotal leaves it out.
			tips = money.Sum(tips, money.Line(item))
		}
	}
	total, tax := money.Value(a.order.Total), a.amount("tax")
	beforeDiscount := money.Sum(goods, a.amount("shipping"), a.amount("fee"))
	discounts := a.possibleDiscounts(goods.Sub(tips), onLines)
	for _, discount := range discounts {
		beforeTax := beforeDiscount.Sub(discount)
		added := money.Sum(beforeTax, tax).Equal(total)
		if !added && !beforeTax.Equal(total) {
			continue
		}
		a.order.TaxIncluded = !added
		a.addCharge(contract.ChargeShipping, a.order.Metadata["shippingMethod"], contract.Money(a.get("shipping").text))
		a.addCharge(contract.ChargeFee, "Duties", contract.Money(a.get("fee").text))
		a.addCharge(contract.ChargeTax, "", contract.Money(a.get("tax").text))
		a.addCharge(contract.ChargeDiscount, a.order.Metadata["discountCode"], asMoney(discount.Sub(onLines)))
		if discount.LessThan(a.amount("discount")) {
			a.keep("discountAmount", a.get("discount").text)
		}
		return nil
	}
	beforeTax := beforeDiscount.Sub(discounts[0])
	sum := showAmount(beforeTax.Add(tax))
	if !tax.IsZero() {
		sum += fmt.Sprintf(", or to %s if prices include tax", showAmount(beforeTax))
	}
	return fmt.Errorf("its Total is %s, but its lines, discounts, shipping, duties and taxes add up to %s", showAmount(total), sum)
}

// possibleDiscounts lists what may have come off the order in all, the likeliest first. Each comes from the file's own
// discounts, so a wrong price is never taken for one.
func (a *Assembler) possibleDiscounts(goods, onLines decimal.Decimal) []decimal.Decimal {
	stated := a.amount("discount")
	offGoods, hasSubtotal := goods.Sub(a.amount("shopify.subtotal")), a.get("shopify.subtotal").text != ""
	// Discount Amount includes the lines' discounts, but in older files it does not.
	discounts := []decimal.Decimal{stated, money.Sum(stated, onLines)}
	if stated.LessThan(onLines) || hasSubtotal && offGoods.Equal(discounts[1]) {
		discounts = discounts[1:]
	}
	// A code for free shipping may have come off Shipping already, and a code may be worth more than the goods.
	freeShipping := offGoods.Equal(onLines) && a.amount("shipping").IsZero()
	if hasSubtotal && offGoods.LessThan(stated) && (freeShipping || offGoods.Equal(goods) && !goods.LessThan(onLines)) {
		discounts = append(discounts, offGoods)
	}
	return discounts
}

package rules

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// totalFields are the amounts that the server sets.
var totalFields = schema.Order.Where(func(field *schema.Field) bool {
	return field.SetBy == schema.ByServer && field.Kind == schema.Money
})

// negativeDiscount guards against a discount that is written with a minus sign, and would raise the total.
const negativeDiscount = "is what comes off, so it may be negative only on a return"

// sums are the parts of an order's total.
type sums struct{ goods, discount, shipping, fee, tax decimal.Decimal }

// setTotals calculates every total. It stops at the first fault.
func setTotals(order *contract.Order) (faults input.Faults) {
	var s sums
	if faults := s.addItems(order.Items); faults != nil {
		return faults
	}
	if faults := s.addCharges(order.Charges); faults != nil {
		return faults
	}
	total := money.Sum(s.goods, s.shipping, s.fee)
	if !s.discount.IsZero() {
		total = total.Sub(s.discount)
	}
	if !order.TaxIncluded {
		total = money.Sum(total, s.tax)
	}
	var refunded decimal.Decimal
	for _, refund := range order.Refunds {
		refunded = money.Sum(refunded, money.Value(refund.Amount))
	}
	for _, sum := range [...]decimal.Decimal{total, s.discount, s.shipping, s.fee, s.tax} {
		if !sum.IsZero() && !money.Fits(sum) {
			faults.Add("items", "each of the order's totals %s", money.ErrTooLarge)
			return faults
		}
	}
	order.Total, order.RefundedTotal = contract.Money(total.String()), unlessZero(refunded)
	order.DiscountTotal, order.ShippingTotal = unlessZero(s.discount), unlessZero(s.shipping)
	order.FeeTotal, order.TaxTotal = unlessZero(s.fee), unlessZero(s.tax)
	return nil
}

func (s *sums) addItems(items []contract.Item) (faults input.Faults) {
	for i, item := range items {
		line, discount := money.Line(item), money.Value(item.Discount)
		if !money.Fits(line) {
			faults.Add(fmt.Sprintf("items[%d].unitPrice", i), "times the quantity %s", money.ErrTooLarge)
			return faults
		}
		if discount.IsNegative() && !line.IsNegative() {
			faults.Add(fmt.Sprintf("items[%d].discount", i), negativeDiscount)
			return faults
		}
		s.goods = money.Sum(s.goods, line)
		s.discount = money.Sum(s.discount, discount)
		s.tax = money.Sum(s.tax, money.Value(item.Tax))
	}
	return nil
}

func (s *sums) addCharges(charges []contract.Charge) (faults input.Faults) {
	for i, charge := range charges {
		amount := money.Value(charge.Amount)
		//exhaustive:enforce
		switch charge.Type {
		case contract.ChargeShipping:
			s.shipping = money.Sum(s.shipping, amount)
		case contract.ChargeFee:
			s.fee = money.Sum(s.fee, amount)
		case contract.ChargeTax:
			s.tax = money.Sum(s.tax, amount)
		case contract.ChargeDiscount:
			if amount.IsNegative() && !s.goods.IsNegative() {
				faults.Add(fmt.Sprintf("charges[%d].amount", i), negativeDiscount)
				return faults
			}
			s.discount = money.Sum(s.discount, amount)
		}
		s.tax = money.Sum(s.tax, money.Value(charge.Tax))
	}
	return nil
}

func unlessZero(sum decimal.Decimal) contract.Money {
	if sum.IsZero() {
		return ""
	}
	return contract.Money(sum.String())
}

// checkGivenTotals compares the totals that a create brought with those that were calculated.
func checkGivenTotals(given, calculated *contract.Order) (faults input.Faults) {
	for _, field := range totalFields {
		claimed := *field.Money(schema.Of(given))
		if claimed == "" {
			continue
		}
		want, got := money.Value(claimed), money.Value(*field.Money(schema.Of(calculated)))
		if !want.Equal(got) {
			faults.Add(field.Name, "is given as %s, but the order's amounts add up to %s; send all that belongs to it, or leave it out",
				inCurrency(want, calculated.Currency), inCurrency(got, calculated.Currency))
		}
	}
	return faults
}

func inCurrency(amount decimal.Decimal, currency string) contract.Money {
	decimals, _ := currencyDecimals(currency)
	return money.Format(contract.Money(amount.String()), decimals)
}

// formatAmounts gives each amount of the record at least the decimals of the currency.
func formatAmounts(record schema.Record, currency string) {
	decimals, _ := currencyDecimals(currency)
	record.Walk(func(field *schema.Field, record schema.Record) {
		if field.Kind == schema.Money && !field.Rate && *field.Money(record) != "" {
			*field.Money(record) = money.Format(*field.Money(record), decimals)
		}
	})
}

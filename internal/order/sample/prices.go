package sample

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// place is where a customer is. Every currency here has two decimals, so amounts are worked out in cents.
type place struct {
	city, country, currency string
	taxPerMille             int64
	taxIncluded             bool
}

func (p place) tax(price int64) contract.Money {
	if p.taxIncluded {
		return amount(price * p.taxPerMille / (1000 + p.taxPerMille))
	}
	return amount(price * p.taxPerMille / 1000)
}

func (p place) item(random *rand.Rand) contract.Item {
	product, quantity := random.IntN(products), 1+random.Int64N(12)
	price := int64(45 + product*37%9000)
	item := contract.Item{
		SKU:       "SKU-" + strconv.Itoa(10_000+product),
		Name:      colours[product%len(colours)] + " " + materials[product/10%len(materials)] + " " + things[product%len(things)],
		Quantity:  quantity,
		UnitPrice: amount(price),
		TaxRate:   contract.Money(strings.TrimRight(fmt.Sprintf("0.%03d", p.taxPerMille), "0")),
	}
	if random.IntN(6) == 0 {
		item.Discount = amount(quantity * price / 10)
	}
	item.Tax = p.tax(quantity*price - cents(item.Discount))
	return item
}

func (p place) charges(random *rand.Rand) (charges []contract.Charge) {
	add := func(kind contract.ChargeType, name string, price int64) {
		charges = append(charges, contract.Charge{Type: kind, Name: name, Amount: amount(price), Tax: p.tax(price)})
	}
	// The others ship free.
	switch random.IntN(4) {
	case 0:
		add(contract.ChargeShipping, "Express", 990)
	case 1, 2:
		add(contract.ChargeShipping, "Standard", 495)
	}
	if random.IntN(20) == 0 {
		add(contract.ChargeFee, "Gift wrap", 250)
	}
	return charges
}

// total is what a sample order costs. The server works it out too, and refuses a payment of more.
func total(order contract.Order) contract.Money {
	var price, tax int64
	for _, item := range order.Items {
		price += item.Quantity*cents(item.UnitPrice) - cents(item.Discount)
		tax += cents(item.Tax)
	}
	for _, charge := range order.Charges {
		price += cents(charge.Amount)
		tax += cents(charge.Tax)
	}
	if order.TaxIncluded {
		return amount(price)
	}
	return amount(price + tax)
}

func amount(cents int64) contract.Money {
	return contract.Money(fmt.Sprintf("%d.%02d", cents/100, cents%100))
}

func cents(amount contract.Money) int64 {
	value, _ := strconv.ParseInt(strings.Replace(string(amount), ".", "", 1), 10, 64) // No amount is 0.
	return value
}

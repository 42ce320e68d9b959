// Package sample makes up orders for trials, tests and benchmarks. One seed always gives the same orders.
package sample

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	products  = 4000
	customers = 50_000
	// spacing puts ten million orders into the two years after start.
	spacing = 6 * time.Second
)

var (
	start     = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	colours   = []string{"Red", "Ivory", "Slate", "Amber", "Teal", "Black", "Rosé", "Olive", "Navy", "Copper"}
	materials = []string{"Oak", "Linen", "Glass", "Enamel", "Wool", "Brass", "Stoneware", "Paper"}
	things    = []string{
		"Lantern", "Teapot", "Cushion", "Picture Frame", "Wall Clock", "Basket", "Notebook", "Candle Holder", "Tray", "Vase", "Doormat",
	}
	streets    = []string{"Mill Lane", "Station Road", "Harbour Street", "Kirchstraße", "Rue du Marché", "Orchard Way", "Canal Side"}
	businesses = []string{"Corner Shop", "Gift Store", "Garden Centre", "Museum Shop", "Café", "Hotel"}
	channels   = []string{"web", "app", "phone", "marketplace"}
	notes      = []string{"Leave with a neighbour.", "Gift wrap, please 🎁", "Ring twice.\nSide door.", `Mark the box "fragile".`}
	places     = []struct{ city, country, currency string }{
		{"Leeds", "GB", "GBP"}, {"Bristol", "GB", "GBP"}, {"Glasgow", "GB", "GBP"}, {"München", "DE", "EUR"},
		{"Lyon", "FR", "EUR"}, {"Utrecht", "NL", "EUR"}, {"Portland", "US", "USD"}, {"Zürich", "CH", "CHF"},
	}
)

// Batches yields count orders of 1 to 6 items, oldest first, in batches of the largest size.
func Batches(seed uint64, count int) iter.Seq[[]contract.Order] {
	return func(yield func([]contract.Order) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		for first := 0; first < count; first += contract.MaxBatchOrders {
			batch := make([]contract.Order, min(count-first, contract.MaxBatchOrders))
			for i := range batch {
				batch[i] = Order(random, start.Add(time.Duration(first+i)*spacing+time.Duration(random.Int64N(int64(spacing)))))
			}
			if !yield(batch) {
				return
			}
		}
	}
}

// Order makes up one order that was created at the time.
func Order(random *rand.Rand, createdAt time.Time) contract.Order {
	customer := random.IntN(customers)
	place := places[customer%len(places)]
	order := contract.Order{
		Currency:  place.currency,
		Items:     make([]contract.Item, 1+random.IntN(6)),
		CreatedAt: contract.NewTime(createdAt),
		Metadata:  map[string]string{"channel": channels[random.IntN(len(channels))]},
		ShippingAddress: contract.Address{
			Name:       place.city + " " + businesses[customer%len(businesses)],
			Line1:      strconv.Itoa(1+customer%199) + " " + streets[customer%len(streets)],
			City:       place.city,
			PostalCode: strconv.Itoa(10_000 + customer*7%90_000),
			Country:    place.country,
		},
	}
	if random.IntN(10) > 0 {
		order.CustomerID = "cus-" + strconv.Itoa(customer)
	}
	if random.IntN(8) == 0 {
		order.Note = notes[random.IntN(len(notes))]
	}
	for i := range order.Items {
		order.Items[i] = item(random.IntN(products), 1+random.Int64N(12))
	}
	advance(&order, contract.Statuses[random.IntN(len(contract.Statuses))])
	return order
}

func item(product int, quantity int64) contract.Item {
	cents := 45 + product*37%9000
	return contract.Item{
		SKU:       "SKU-" + strconv.Itoa(10_000+product),
		Name:      colours[product%len(colours)] + " " + materials[product/10%len(materials)] + " " + things[product%len(things)],
		Quantity:  quantity,
		UnitPrice: contract.Money(fmt.Sprintf("%d.%02d", cents/100, cents%100)),
	}
}

// advance gives the order the status, with the times of the steps that lead to it.
func advance(order *contract.Order, status contract.Status) {
	after := func(delay time.Duration) contract.Time { return contract.NewTime(order.CreatedAt.Add(delay)) }
	order.Status = status
	switch status {
	case contract.StatusApproved:
		order.ApprovedAt = after(time.Minute)
	case contract.StatusCancelled:
		order.CancelledAt = after(time.Hour)
	case contract.StatusDelivered:
		order.DeliveredAt = after(70 * time.Hour)
		fallthrough
	case contract.StatusShipped:
		order.ShippedAt = after(20 * time.Hour)
		fallthrough
	case contract.StatusPaid:
		order.PaidAt = after(90 * time.Second)
	}
}

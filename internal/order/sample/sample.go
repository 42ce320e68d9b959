// Package sample makes up orders for trials, tests and benchmarks. One seed always gives the same orders.
package sample

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	products  = 4000
	customers = 50_000
	// spacing puts ten million orders into the two years after start.
	spacing = 6 * time.Second
	week    = 7 * 24 * time.Hour
)

var start = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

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

// Order makes up an order that was created at the time, in any status. Nothing in it happens later than now.
func Order(random *rand.Rand, createdAt time.Time) contract.Order {
	order := Pending(random, createdAt)
	advance(random, &order, contract.Statuses[random.IntN(len(contract.Statuses))])
	return order
}

// Pending makes up an order as it leaves the checkout. Its items can still be changed.
func Pending(random *rand.Rand, createdAt time.Time) contract.Order {
	customer := random.IntN(customers)
	place := places[customer%len(places)]
	business := place.city + " " + businesses[customer%len(businesses)]
	// Each week another person orders for the customer, so that an email address has few orders however many there are.
	buyer := customer + int(createdAt.Sub(start).Abs()/week)
	name := firstNames[buyer%len(firstNames)] + " " + lastNames[buyer%len(lastNames)]
	order := contract.Order{
		Email:       fmt.Sprintf("%s@shop%d.example", strings.ReplaceAll(name, " ", "."), customer),
		Currency:    place.currency,
		TaxIncluded: place.taxIncluded,
		Items:       make([]contract.Item, 1+random.IntN(6)),
		CreatedAt:   contract.NewTime(createdAt),
		Metadata:    map[string]string{"channel": pick(random, channels)},
		ShippingAddress: contract.Address{
			Name:       name,
			Company:    business,
			Line1:      strconv.Itoa(1+customer%199) + " " + streets[customer%len(streets)],
			City:       place.city,
			PostalCode: strconv.Itoa(10_000 + customer*7%90_000),
			Country:    place.country,
		},
	}
	order.BillingAddress = order.ShippingAddress
	order.BillingAddress.Name = ""
	if random.IntN(10) > 0 {
		order.Email = strings.ToLower(order.Email)
	}
	if random.IntN(10) > 0 {
		order.CustomerID = "cus-" + strconv.Itoa(customer)
	}
	if random.IntN(8) == 0 {
		order.Note = pick(random, notes)
	}
	for i := range order.Items {
		order.Items[i] = place.item(random)
	}
	order.Charges = place.charges(random)
	return order
}

// Item makes up one line of an order.
func Item(random *rand.Rand) contract.Item { return pick(random, places).item(random) }

func pick[Choice any](random *rand.Rand, choices []Choice) Choice {
	return choices[random.IntN(len(choices))]
}

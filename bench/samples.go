package main

import (
	"encoding/json"
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"strconv"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// basicOrders is the flag --basic. It is set once, before any scenario runs.
var basicOrders bool

// sampleBatches is sample.Batches, with each order passed through reshape if there is one.
func sampleBatches(seed uint64, count int, reshape func(*contract.Order)) iter.Seq[[]contract.Order] {
	return func(yield func([]contract.Order) bool) {
		for batch := range sample.Batches(seed, count) {
			for i := range batch {
				if reshape != nil {
					reshape(&batch[i])
				}
				if basicOrders {
					makeBasic(&batch[i])
				}
			}
			if !yield(batch) {
				return
			}
		}
	}
}

// sampleChecksum changes when the sample orders do.
func sampleChecksum() (sum uint32) {
	for batch := range sampleBatches(1, 100, nil) {
		encoded, _ := json.Marshal(batch)
		sum = crc32.Update(sum, crc32.IEEETable, encoded)
	}
	return sum
}

// makeBasic leaves a sample order only the fields that every release takes.
func makeBasic(order *contract.Order) {
	order.Email, order.TaxIncluded, order.BillingAddress, order.ShippingAddress.Company = "", false, contract.Address{}, ""
	order.Charges, order.Payments, order.Shipments, order.Refunds = nil, nil, nil, nil
	for i, item := range order.Items {
		order.Items[i] = contract.Item{SKU: item.SKU, Name: item.Name, Quantity: item.Quantity, UnitPrice: item.UnitPrice}
	}
}

// numbered makes a reshape that gives each order the next external id.
func numbered() func(*contract.Order) {
	number := 100_000_000
	return func(order *contract.Order) {
		number++
		order.ExternalID = strconv.Itoa(number)
	}
}

// paidOrders makes a reshape that puts a paid order, not yet shipped, in the place of each.
func paidOrders() func(*contract.Order) {
	random := rand.New(rand.NewPCG(4, 0))
	return func(order *contract.Order) {
		*order = sample.Pending(random, order.CreatedAt.Time)
		sample.Pay(random, order)
	}
}

// withItems puts a pending order with that many items in the order's place.
func withItems(random *rand.Rand, order *contract.Order, items int) {
	*order = sample.Pending(random, order.CreatedAt.Time)
	order.Items = make([]contract.Item, items)
	for i := range order.Items {
		order.Items[i] = sample.Item(random)
	}
}

// withRefunds puts a paid order with that many small refunds in the order's place.
func withRefunds(random *rand.Rand, order *contract.Order, refunds int) {
	*order = sample.Pending(random, order.CreatedAt.Time)
	sample.Pay(random, order)
	for range refunds {
		order.Refunds = append(order.Refunds, contract.OrderRefund{
			Amount: "0.01", At: order.PaidAt, Reason: "Late",
			Reference: "re_" + strconv.FormatUint(random.Uint64(), 36),
		})
	}
}

package orders_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAShopsOrderIsPaidShippedAndRefunded(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	const priced = `"currency":"EUR","items":[{"name":"Lantern","quantity":2,"unitPrice":"10.00","discount":"2.00","tax":"3.42"}],
		"charges":[{"type":"SHIPPING","amount":"5.00","tax":"0.95"}]`
	refusal := c.Do("POST", "/v1/orders", `{"total":"20.00",`+priced+`}`).WantError(contract.CodeValidationFailed)
	if !strings.Contains(refusal.Message, "20.00") || !strings.Contains(refusal.Message, "27.37") {
		t.Errorf("the refusal is %q", refusal.Message)
	}
	path := c.Do("POST", "/v1/orders", `{"total":"27.37",`+priced+`}`).Want(201).Header.Get("Location")
	c.Do("POST", path+"/payments", `{"amount":"27.37","method":"card"}`).Want(200)
	c.Do("POST", path+"/shipments", `{"trackingNumber":"0034"}`).Want(200)
	read := c.Do("POST", path+"/refunds", `{"amount":10.71,"items":[{"line":1,"quantity":1}]}`).Want(200)
	got := order(read)
	if fmt.Sprintln(got.Status, got.TaxTotal, got.RefundedTotal, got.Shipments[0].Items) != "SHIPPED 4.37 10.71 [{1 2}]\n" {
		t.Errorf("got %s", read.Body)
	}
	const fromReleasedSDK = `{"currency":"EUR","items":[{"sku":"","name":"Lantern","quantity":2,"unitPrice":"10.00"}]}`
	for _, body := range []string{string(read.Body), fromReleasedSDK} {
		if again := c.Do("PUT", path, body).Want(200); string(again.Body) != string(read.Body) {
			t.Errorf("a PUT of %s gave %s", body, again.Body)
		}
	}
	c.Do("POST", "/v1/orders", string(read.Body)).Want(201)
}

func TestAFractionOfAnItemIsRefusedWithAdvice(t *testing.T) {
	t.Parallel()
	reply := apptest.Start(t).Do("POST", "/v1/orders", `{"currency":"EUR","items":[{"sku":"A","quantity":0.5,"unitPrice":1}]}`)
	if refusal := reply.WantError(contract.CodeValidationFailed); !strings.Contains(refusal.Message, "smaller unit") {
		t.Errorf("the refusal is %q", refusal.Message)
	}
}

func TestConcurrentAndRepeatedEntriesNeverPassTheirLimits(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	instances := []*apptest.Caller{c, c.At(c.Serve("orders"))}
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		created := c.Do("POST", "/v1/orders", `{"status":"APPROVED","currency":"EUR","payments":[{"amount":3,"reference":"first"}],
			"items":[{"sku":"A","quantity":6,"unitPrice":1},{"sku":"B","quantity":4,"unitPrice":1}]}`).Want(201)
		path := created.Header.Get("Location")
		var writers sync.WaitGroup
		var accepted sync.Map
		for i := range 36 {
			name, size := fmt.Sprint(seed, "-", i), 1+random.IntN(3)
			route, body := []string{"/payments", "/refunds"}[i%2], fmt.Sprintf(`{"reference":%q,"amount":%d}`, name, size)
			if i%3 == 0 {
				route, body = "/shipments", fmt.Sprintf(`{"trackingNumber":%q,"items":[{"line":%d,"quantity":%d}]}`, name, 1+i%2, size)
			}
			for _, instance := range instances {
				writers.Go(func() {
					switch reply := instance.Do("POST", path+route, body, keyHeader, name); {
					case reply.Status == 200:
						accepted.Store(name, true)
					case reply.Status != 422 && !strings.Contains(string(reply.Body), string(contract.CodeIdempotencyKeyInUse)):
						t.Errorf("%s %s gave %s", route, body, reply.Body)
					}
				})
			}
		}
		writers.Wait()
		accepted.Store("first", true)
		checkEntries(t, order(c.Get(path)), &accepted)
	}
}

// checkEntries wants each accepted name once among the order's entries, and no other.
func checkEntries(t *testing.T, got contract.Order, accepted *sync.Map) {
	t.Helper()
	seen := func(name string) {
		if _, found := accepted.LoadAndDelete(name); !found {
			t.Errorf("%s was refused, or is listed twice", name)
		}
	}
	var paid, refunded decimal.Decimal
	for _, payment := range got.Payments {
		seen(payment.Reference)
		paid = paid.Add(money.Value(payment.Amount))
	}
	for _, refund := range got.Refunds {
		seen(refund.Reference)
		refunded = refunded.Add(money.Value(refund.Amount))
	}
	left := [2]int64{got.Items[0].Quantity, got.Items[1].Quantity}
	for _, shipment := range got.Shipments {
		seen(shipment.TrackingNumber)
		left[shipment.Items[0].Line-1] -= shipment.Items[0].Quantity
	}
	for name := range accepted.Range {
		t.Errorf("%s was accepted and is not listed", name)
	}
	total := money.Value(got.Total)
	if paid.GreaterThan(total) || refunded.GreaterThan(paid) || min(left[0], left[1]) < 0 || refunded.IsZero() {
		t.Errorf("paid %s of %s, refunded %s, left to ship %v", paid, total, refunded, left)
	}
	isPaid, isShipped := !got.PaidAt.IsZero(), got.Status == contract.StatusShipped
	if !refunded.Equal(money.Value(got.RefundedTotal)) || isPaid != paid.Equal(total) || isShipped != (left == [2]int64{}) {
		t.Errorf("the order disagrees with its entries: %+v", got)
	}
}

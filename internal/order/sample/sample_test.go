package sample

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func TestOneSeedGivesTheSameOrders(t *testing.T) {
	if !reflect.DeepEqual(slices.Collect(Batches(1, 1500)), slices.Collect(Batches(1, 1500))) {
		t.Error("two runs differ")
	}
}

func TestNothingInANewOrderHappensLaterThanNow(t *testing.T) {
	random, now := rand.New(rand.NewPCG(1, 0)), time.Now()
	for range 200 {
		order := Order(random, now)
		schema.Of(&order).Walk(func(field *schema.Field, record schema.Record) {
			if field.Kind == schema.Time && field.Time(record).After(now) {
				t.Fatalf("%s is in the future: %+v", field.Name, order)
			}
		})
	}
}

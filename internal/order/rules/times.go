package rules

import (
	"time"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// slack allows for the clocks and time zones of other systems.
const slack = 24 * time.Hour

// givenTimes are the order's own times that a create may bring.
var givenTimes = schema.Order.Where(func(field *schema.Field) bool {
	return field.Kind == schema.Time && field.SetBy == schema.ByCreate
})

// dateOrder checks the times that a new order brought, and sets its own and its entries' to now where it brought none.
func dateOrder(order *contract.Order, now contract.Time) (faults input.Faults) {
	record := schema.Of(order)
	if order.CreatedAt.IsZero() {
		order.CreatedAt = now
	}
	for _, field := range givenTimes {
		checkTime(&faults, field, record, order.CreatedAt, now)
	}
	for _, list := range EntryLists {
		// A draft is dated again when its transaction is repeated, so its own entries must stay as they are.
		list.field.Resize(record, list.field.Len(record))
		for i := range list.field.Len(record) {
			if inEntry := dateEntry(list.field.Element(record, i), order.CreatedAt, now); inEntry != nil {
				faults = append(faults, within(list.Name(), i, inEntry)...)
				break
			}
		}
	}
	checkDeliveryDate(&faults, order.DeliveryDate, order.CreatedAt.Time)
	return faults
}

// dateEntry checks an entry's time, or sets it to now if it has none.
func dateEntry(entry schema.Record, createdAt, now contract.Time) (faults input.Faults) {
	at := entry.Type().Field("at")
	checkTime(&faults, at, entry, createdAt, now)
	if !at.IsSet(entry) {
		*at.Time(entry) = now
	}
	return faults
}

func checkTime(faults *input.Faults, field *schema.Field, record schema.Record, createdAt, now contract.Time) {
	switch at := *field.Time(record); {
	case at.IsZero():
	case at.After(now.Add(slack)):
		faults.Add(field.Name, "is more than a day ahead; it is now %s", now)
	case at.Before(createdAt.Add(-slack)):
		faults.Add(field.Name, "is more than a day before createdAt, %s; an order from the past needs its own createdAt", createdAt)
	}
}

func latestEntry(order *contract.Order, list *schema.Field) (latest contract.Time) {
	at := list.Type.Field("at")
	for i := range list.Len(schema.Of(order)) {
		if next := *at.Time(list.Element(schema.Of(order), i)); next.After(latest.Time) {
			latest = next
		}
	}
	return latest
}

func checkDeliveryDate(faults *input.Faults, date string, createdAt time.Time) {
	if date == "" {
		return
	}
	if earliest := createdAt.UTC().Add(-slack).Format(time.DateOnly); date < earliest {
		faults.Add("deliveryDate", "must be %s or later, at most one day before createdAt", earliest)
	}
}

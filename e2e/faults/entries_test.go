package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// addEntry pays, ships or refunds one of the writer's orders, and looks it up by the new reference. The write has no
// If-Match, so only its idempotency key keeps a retry from paying or refunding twice.
func (w *writer) addEntry(ctx context.Context, own *version) error {
	order, err := w.api.GetOrder(ctx, own.ID)
	if err != nil {
		return fmt.Errorf("read %s: %w", own, err)
	}
	reference := w.note()
	list, entry := w.nextEntry(order, reference)
	if list == "" {
		return nil
	}
	var answer json.RawMessage
	if err := w.api.Do(ctx, http.MethodPost, "/v1/orders/"+own.ID+"/"+list, nil, entry, &answer); err != nil {
		return fmt.Errorf("add to the %s of %s: %w", list, own, err)
	}
	*own, err = w.acknowledge(answer, order.Note)
	if err != nil {
		return err
	}
	if times := bytes.Count(answer, []byte(strconv.Quote(reference))); times != 1 {
		return fmt.Errorf("the %s of %s have %s %d times", list, own, reference, times)
	}

	page, err := w.api.ListOrders(ctx, client.OrderQuery{Reference: reference, Email: order.Email})
	if err != nil {
		return fmt.Errorf("look up %s: %w", own, err)
	}
	lookup := read{what: "a lookup by reference", after: *own}
	if len(page.Items) == 1 && page.Items[0].ID == own.ID {
		lookup.version = page.Items[0].Version
	}
	w.reads.add(lookup)
	return nil
}

// nextEntry chooses an entry that the order can take, and names its list. A cancelled order takes none.
func (w *writer) nextEntry(order contract.Order, reference string) (list string, entry any) {
	owed := decimal.RequireFromString(string(order.Total))
	for _, payment := range order.Payments {
		owed = owed.Sub(decimal.RequireFromString(string(payment.Amount)))
	}
	switch {
	case order.Status == contract.StatusCancelled:
		return "", nil
	case owed.IsPositive() && len(order.Payments) == 0 && w.random.IntN(2) == 0:
		return "payments", contract.OrderPayment{Amount: "0.10", Reference: reference}
	case owed.IsPositive():
		return "payments", contract.OrderPayment{Amount: contract.Money(owed.String()), Reference: reference}
	case order.Status == contract.StatusPaid && len(order.Shipments) == 0:
		return "shipments", contract.OrderShipment{TrackingNumber: reference, Items: []contract.LineQuantity{{Line: 1, Quantity: 1}}}
	case order.Status == contract.StatusPaid:
		return "shipments", contract.OrderShipment{TrackingNumber: reference}
	case order.RefundedTotal == "":
		return "refunds", contract.OrderRefund{Amount: "0.10", Reference: reference}
	}
	return "", nil
}

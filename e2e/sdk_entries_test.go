package e2e

import (
	"slices"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestTheSDKAddsEntriesAndTellsWhoDid(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	ctx, id := t.Context(), c.Create().ID
	_, err := c.SDK.AddPayment(ctx, id, contract.OrderPayment{Amount: "5.10"}, client.IfMatch(1))
	apptest.Must(t, err)
	_, err = c.SDK.AddShipment(ctx, id, contract.OrderShipment{Items: []contract.LineQuantity{}})
	if !contract.HasCode(err, contract.CodeValidationFailed) {
		t.Fatalf("a shipment of no lines gave %v", err)
	}
	_, err = c.SDK.AddShipment(ctx, id, contract.OrderShipment{Carrier: "DHL"})
	apptest.Must(t, err)
	order, err := c.SDK.AddRefund(ctx, id, contract.OrderRefund{Amount: "1"})
	apptest.Must(t, err)
	order.Note = "sent back"
	order, err = c.SDK.ReplaceOrder(ctx, id, order)
	apptest.Must(t, err)
	if order.Status != contract.StatusShipped || order.RefundedTotal != "1.00" || order.Shipments[0].Carrier != "DHL" {
		t.Errorf("got %+v", order)
	}

	var actions []contract.Action
	for version, err := range c.SDK.OrderHistory(ctx, id, client.Paging{Limit: 2}) {
		apptest.Must(t, err)
		actions = append(actions, version.Action)
		if version.ID != id || version.Actor == "" {
			t.Errorf("got %+v", version)
		}
	}
	if want := []contract.Action{"create", "payment", "shipment", "refund", "edit"}; !slices.Equal(actions, want) {
		t.Errorf("got %v, want %v", actions, want)
	}
}

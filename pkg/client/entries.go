package client

import (
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// AddPayment records money received. When the payments reach the total, the order is paid. More than is owed fails with
// contract.CodeValidationFailed.
func (c *Client) AddPayment(
	ctx context.Context, id string, payment contract.OrderPayment, opts ...CallOption,
) (contract.Order, error) {
	return write[contract.Order](ctx, c, http.MethodPost, orderPath(id)+"/payments", payment, opts)
}

// AddShipment records a parcel. With nil Items it holds all that is left. When every line is shipped, so is the order.
// More than a line has fails with contract.CodeValidationFailed, and so do Items that are empty but not nil.
func (c *Client) AddShipment(
	ctx context.Context, id string, shipment contract.OrderShipment, opts ...CallOption,
) (contract.Order, error) {
	// Left out of the JSON, an empty list would ship everything.
	if shipment.Items != nil && len(shipment.Items) == 0 {
		return contract.Order{}, contract.FieldError(contract.CodeValidationFailed,
			contract.Detail{Field: "items", Reason: "is empty; give lines, or nil to ship all that is left"})
	}
	return write[contract.Order](ctx, c, http.MethodPost, orderPath(id)+"/shipments", shipment, opts)
}

// AddRefund records money given back. More than was paid and not yet refunded fails with contract.CodeValidationFailed.
func (c *Client) AddRefund(
	ctx context.Context, id string, refund contract.OrderRefund, opts ...CallOption,
) (contract.Order, error) {
	return write[contract.Order](ctx, c, http.MethodPost, orderPath(id)+"/refunds", refund, opts)
}

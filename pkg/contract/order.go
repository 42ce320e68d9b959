package contract

// Limits on orders and batches.
const (
	MaxOrderItems  = 5000
	MaxOrderBytes  = 512 << 10 // of an order's compact JSON, without the fields that the server sets
	MaxBatchOrders = 1000
	MaxBatchBytes  = 16 << 20
)

// Status is where an order stands in its life.
type Status string

// The statuses of an order.
const (
	StatusPending   Status = "PENDING"
	StatusApproved  Status = "APPROVED"
	StatusPaid      Status = "PAID"
	StatusShipped   Status = "SHIPPED"
	StatusDelivered Status = "DELIVERED"
	StatusCancelled Status = "CANCELLED"
)

// Statuses lists every Status.
var Statuses = []Status{StatusPending, StatusApproved, StatusPaid, StatusShipped, StatusDelivered, StatusCancelled}

// Transition is a change of status, named as in its route: POST /v1/orders/{id}/{transition}.
type Transition string

// The transitions of an order.
const (
	Approval     Transition = "approval"
	Payment      Transition = "payment"
	Shipment     Transition = "shipment"
	Delivery     Transition = "delivery"
	Cancellation Transition = "cancellation"
)

// Money is an exact decimal amount, such as "2.55", with at most 32 digits before the point and 6 after it.
type Money string

// Order is one version of an order or, when Deleted, its tombstone. It also serves as input: a create needs only
// Currency and Items.
type Order struct {
	ID              string            `json:"id,omitempty"`
	Version         int64             `json:"version,omitempty"`
	ExternalID      string            `json:"externalId,omitempty"`
	CustomerID      string            `json:"customerId,omitempty"`
	Status          Status            `json:"status,omitempty"`
	Currency        string            `json:"currency,omitempty"`
	Items           []Item            `json:"items,omitempty"`
	Total           Money             `json:"total,omitempty"`
	ShippingAddress Address           `json:"shippingAddress,omitzero"`
	DeliveryDate    string            `json:"deliveryDate,omitempty"`
	Note            string            `json:"note,omitempty"`
	Metadata        map[string]string `json:"metadata,omitempty"`
	ApprovedAt      Time              `json:"approvedAt,omitzero"`
	PaidAt          Time              `json:"paidAt,omitzero"`
	ShippedAt       Time              `json:"shippedAt,omitzero"`
	DeliveredAt     Time              `json:"deliveredAt,omitzero"`
	CancelledAt     Time              `json:"cancelledAt,omitzero"`
	CreatedAt       Time              `json:"createdAt,omitzero"`
	UpdatedAt       Time              `json:"updatedAt,omitzero"`
	Deleted         bool              `json:"deleted,omitempty"`
}

// OrderFields names the fields of an Order in the order in which they are written.
var OrderFields = []string{
	"id", "version", "externalId", "customerId", "status", "currency", "items", "total", "shippingAddress",
	"deliveryDate", "note", "metadata", "approvedAt", "paidAt", "shippedAt", "deliveredAt", "cancelledAt",
	"createdAt", "updatedAt", "deleted",
}

// TimeField returns the time with the JSON name, or nil if there is none.
func (o *Order) TimeField(name string) *Time {
	switch name {
	case "approvedAt":
		return &o.ApprovedAt
	case "paidAt":
		return &o.PaidAt
	case "shippedAt":
		return &o.ShippedAt
	case "deliveredAt":
		return &o.DeliveredAt
	case "cancelledAt":
		return &o.CancelledAt
	case "createdAt":
		return &o.CreatedAt
	case "updatedAt":
		return &o.UpdatedAt
	}
	return nil
}

// Item is one line of an order. Returns have a negative quantity, adjustments a negative price.
type Item struct {
	SKU       string `json:"sku"`
	Name      string `json:"name,omitempty"`
	Quantity  int64  `json:"quantity"`
	UnitPrice Money  `json:"unitPrice"`
}

// Address is where an order is shipped.
type Address struct {
	Name       string `json:"name,omitempty"`
	Line1      string `json:"line1,omitempty"`
	Line2      string `json:"line2,omitempty"`
	City       string `json:"city,omitempty"`
	Region     string `json:"region,omitempty"`
	PostalCode string `json:"postalCode,omitempty"`
	Country    string `json:"country,omitempty"`
}

// AddressFields names the fields of an Address in the order in which they are written.
var AddressFields = []string{"name", "line1", "line2", "city", "region", "postalCode", "country"}

// Field returns the field with the JSON name, or nil if there is none.
func (a *Address) Field(name string) *string {
	switch name {
	case "name":
		return &a.Name
	case "line1":
		return &a.Line1
	case "line2":
		return &a.Line2
	case "city":
		return &a.City
	case "region":
		return &a.Region
	case "postalCode":
		return &a.PostalCode
	case "country":
		return &a.Country
	}
	return nil
}

// BatchResponse answers POST /v1/order-batches with a result for each order, in input order.
type BatchResponse struct {
	Results []BatchResult `json:"results"`
}

// BatchResult has status 201 and an ID; 200 and the ID of the order already created under its key; or an Error.
type BatchResult struct {
	Status int    `json:"status"`
	ID     string `json:"id,omitempty"`
	Error  *Error `json:"error,omitempty"`
}

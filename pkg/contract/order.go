package contract

import "slices"

//go:generate go run ../../internal/order/generate ../..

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

// Choices lists the values that a field of this type may have.
func (Status) Choices() []string {
	names := make([]string, len(Statuses))
	for i, status := range Statuses {
		names[i] = string(status)
	}
	return names
}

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
//
// This type is the one definition of an order. Package schema explains its tags. A field's comment is its description
// in OpenAPI and in the docs.
type Order struct {
	// Starts with `ord_`.
	ID string `json:"id,omitempty" order:"server,tombstone,notnull"`
	// Starts at 1 and rises by one with each change.
	Version int64 `json:"version,omitempty" order:"server,tombstone,notnull"`
	// Your own id for the order. Unique among the tenant's live orders.
	ExternalID string `json:"externalId,omitempty" order:"max=255,tombstone"`
	// Your own id for the customer.
	CustomerID string `json:"customerId,omitempty" order:"max=255,personal"`
	// `PENDING` unless a create gives another. After that, only transitions change it.
	Status Status `json:"status,omitempty" order:"create,dictionary"`
	// An ISO 4217 code, current or withdrawn.
	Currency string `json:"currency,omitempty" order:"currency,required,dictionary"`
	// The order's lines.
	Items []Item `json:"items,omitempty" order:"max=5000,required,notnull"`
	// The exact sum of each item's quantity times its price.
	Total Money `json:"total,omitempty" order:"server,notnull"`
	// Where the order is shipped.
	ShippingAddress Address `json:"shippingAddress,omitzero"`
	// The day of delivery, at most one day before the UTC day of `createdAt`.
	DeliveryDate string `json:"deliveryDate,omitempty" order:"date"`
	// Free text.
	Note string `json:"note,omitempty" order:"personal"`
	// Your own text by key.
	Metadata map[string]string `json:"metadata,omitempty" order:"max=1000,personal"`
	// When the order was approved.
	ApprovedAt Time `json:"approvedAt,omitzero" order:"create"`
	// When the order was paid.
	PaidAt Time `json:"paidAt,omitzero" order:"create"`
	// When the order was shipped.
	ShippedAt Time `json:"shippedAt,omitzero" order:"create"`
	// When the order was delivered.
	DeliveredAt Time `json:"deliveredAt,omitzero" order:"create"`
	// When the order was cancelled.
	CancelledAt Time `json:"cancelledAt,omitzero" order:"create"`
	// When the order was placed. The time of the create, unless that gives another.
	CreatedAt Time `json:"createdAt,omitzero" order:"create,tombstone"`
	// When this version was made.
	UpdatedAt Time `json:"updatedAt,omitzero" order:"server,tombstone"`
	// True in a tombstone.
	Deleted bool `json:"deleted,omitempty" order:"server,tombstone"`
}

// Item is one line of an order. Returns have a negative quantity, adjustments a negative price.
type Item struct {
	// Your own id for the product. May repeat within an order.
	SKU string `json:"sku" order:"max=255,required,notnull,dictionary"`
	// The product's name.
	Name string `json:"name,omitempty" order:"dictionary"`
	// Not zero. Negative for a return.
	Quantity int64 `json:"quantity" order:"required,notnull"`
	// The price of one. Negative for an adjustment.
	UnitPrice Money `json:"unitPrice" order:"required,notnull"`
}

// Address is where an order is shipped.
type Address struct {
	// The recipient.
	Name string `json:"name,omitempty" order:"max=1000,personal"`
	// The street and number.
	Line1 string `json:"line1,omitempty" order:"max=1000,personal"`
	// The flat, floor or building.
	Line2 string `json:"line2,omitempty" order:"max=1000,personal"`
	// The city or town.
	City string `json:"city,omitempty" order:"max=1000,personal"`
	// The state, province or county.
	Region string `json:"region,omitempty" order:"max=1000,personal"`
	// The postal code.
	PostalCode string `json:"postalCode,omitempty" order:"max=1000,personal"`
	// Kept as given. An ISO 3166-1 two-letter code is usual.
	Country string `json:"country,omitempty" order:"max=1000"`
}

// Selects reports whether a request for the chosen fields of an order gets the named one. A request that chooses none
// gets all. Every request gets id, version and a tombstone's deleted.
func Selects(chosen []string, name string) bool {
	return len(chosen) == 0 || name == "id" || name == "version" || name == "deleted" || slices.Contains(chosen, name)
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

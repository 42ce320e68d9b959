package contract

import "slices"

//go:generate go run ../../internal/order/generate ../..

// Limits on orders and batches.
const (
	MaxOrderItems  = 5000
	MaxOrderBytes  = 512 << 10 // of an order's compact JSON, counting only the fields that an edit can set
	MaxEntryBytes  = 448 << 10 // of the compact JSON of an order's payments, shipments and refunds together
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
func (Status) Choices() []string { return choiceNames(Statuses) }

func choiceNames[Choice ~string](choices []Choice) []string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return names
}

// ChargeType says what a Charge is for.
type ChargeType string

// The types of charges.
const (
	ChargeShipping ChargeType = "SHIPPING"
	ChargeFee      ChargeType = "FEE"
	ChargeTax      ChargeType = "TAX"
	ChargeDiscount ChargeType = "DISCOUNT"
)

// ChargeTypes lists every ChargeType.
var ChargeTypes = []ChargeType{ChargeShipping, ChargeFee, ChargeTax, ChargeDiscount}

// Choices lists the values that a field of this type may have.
func (ChargeType) Choices() []string { return choiceNames(ChargeTypes) }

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
	// The customer's email address.
	Email string `json:"email,omitempty" order:"max=255,personal"`
	// A create without it gets the one that its times and lists imply. After that, only transitions change it.
	Status Status `json:"status,omitempty" order:"create,dictionary"`
	// An ISO 4217 code, current or withdrawn.
	Currency string `json:"currency,omitempty" order:"currency,required,dictionary"`
	// The order's lines.
	Items []Item `json:"items,omitempty" order:"max=5000,required,notnull"`
	// The order's own amounts: shipping, fees, taxes and discounts.
	Charges []Charge `json:"charges,omitempty" order:"max=1000"`
	// True if the prices already hold the tax. Then `taxTotal` is not added to `total`.
	TaxIncluded bool `json:"taxIncluded,omitempty"`
	// The sum of the items' `discount` and the `DISCOUNT` charges. JSON leaves it out if it is zero.
	DiscountTotal Money `json:"discountTotal,omitempty" order:"server,notnull"`
	// The sum of the `SHIPPING` charges. JSON leaves it out if it is zero.
	ShippingTotal Money `json:"shippingTotal,omitempty" order:"server,notnull"`
	// The sum of the `FEE` charges. JSON leaves it out if it is zero.
	FeeTotal Money `json:"feeTotal,omitempty" order:"server,notnull"`
	// The sum of the `TAX` charges and of each item's and charge's `tax`. JSON leaves it out if it is zero.
	TaxTotal Money `json:"taxTotal,omitempty" order:"server,notnull"`
	// Each item's quantity times its price, less discounts, plus shipping, fees and tax. Refunds do not change it.
	Total Money `json:"total,omitempty" order:"server,notnull"`
	// The sum of the refunds. JSON leaves it out if it is zero.
	RefundedTotal Money `json:"refundedTotal,omitempty" order:"server,notnull"`
	// Where the order is shipped.
	ShippingAddress Address `json:"shippingAddress,omitzero"`
	// Where the invoice goes.
	BillingAddress Address `json:"billingAddress,omitzero"`
	// The day of delivery, at most one day before the UTC day of `createdAt`.
	DeliveryDate string `json:"deliveryDate,omitempty" order:"date"`
	// Free text.
	Note string `json:"note,omitempty" order:"personal"`
	// Your own text by key.
	Metadata map[string]string `json:"metadata,omitempty" order:"max=1000,personal"`
	// The money received. The list only grows.
	Payments []OrderPayment `json:"payments,omitempty" order:"max=1000,create"`
	// The parcels sent. The list only grows.
	Shipments []OrderShipment `json:"shipments,omitempty" order:"max=1000,create"`
	// The money given back. The list only grows.
	Refunds []OrderRefund `json:"refunds,omitempty" order:"max=1000,create"`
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
	// When an erasure removed the order's personal data.
	ErasedAt Time `json:"erasedAt,omitzero" order:"server"`
	// When the order was placed. The time of the create, unless that gives another.
	CreatedAt Time `json:"createdAt,omitzero" order:"create,tombstone"`
	// When this version was made.
	UpdatedAt Time `json:"updatedAt,omitzero" order:"server,tombstone"`
	// True in a tombstone.
	Deleted bool `json:"deleted,omitempty" order:"server,tombstone"`
}

// Item is one line of an order. Returns have a negative quantity, adjustments a negative price.
type Item struct {
	// Your own id for the product. May repeat within an order. An item needs a `sku` or a `name`.
	SKU string `json:"sku,omitempty" order:"max=255,notnull,dictionary"`
	// The product's name.
	Name string `json:"name,omitempty" order:"dictionary"`
	// Not zero. Negative for a return.
	Quantity int64 `json:"quantity" order:"required,notnull"`
	// The price of one. Negative for an adjustment.
	UnitPrice Money `json:"unitPrice" order:"required,notnull"`
	// What comes off the whole line.
	Discount Money `json:"discount,omitempty"`
	// The tax on the whole line.
	Tax Money `json:"tax,omitempty"`
	// The rate of tax, such as `0.19`. It is recorded, and never calculated with.
	TaxRate Money `json:"taxRate,omitempty" order:"rate"`
	// Your own text by key.
	Metadata map[string]string `json:"metadata,omitempty" order:"max=1000,personal"`
}

// Charge is an amount that belongs to the whole order.
type Charge struct {
	// What the charge is for.
	Type ChargeType `json:"type" order:"required,notnull,dictionary"`
	// What the customer sees, such as `Express`.
	Name string `json:"name,omitempty" order:"max=1000,dictionary"`
	// What is added. For a `DISCOUNT`, what comes off.
	Amount Money `json:"amount" order:"required,notnull"`
	// The tax on the charge. It is added to `taxTotal`, so the tax that a `DISCOUNT` saves is negative.
	Tax Money `json:"tax,omitempty"`
}

// OrderPayment is money received for an order.
type OrderPayment struct {
	// More than zero, and at most what is still owed.
	Amount Money `json:"amount" order:"required,notnull"`
	// When it was paid. Now, unless given.
	At Time `json:"at,omitzero"`
	// How it was paid, such as `card`.
	Method string `json:"method,omitempty" order:"max=255,dictionary"`
	// Your payment provider's id for it. Lists can filter by it.
	Reference string `json:"reference,omitempty" order:"max=255"`
}

// OrderShipment is one parcel of an order.
type OrderShipment struct {
	// When it was sent. Now, unless given.
	At Time `json:"at,omitzero"`
	// Who carries it, such as `DHL`.
	Carrier string `json:"carrier,omitempty" order:"max=255,dictionary"`
	// The carrier's id for it. Lists can filter by it.
	TrackingNumber string `json:"trackingNumber,omitempty" order:"max=255,personal"`
	// What it holds. All that is left to ship, unless given.
	Items []LineQuantity `json:"items,omitempty" order:"max=5000"`
}

// OrderRefund is money given back for an order.
type OrderRefund struct {
	// More than zero, and at most what was paid and not yet refunded.
	Amount Money `json:"amount" order:"required,notnull"`
	// When it was given back. Now, unless given.
	At Time `json:"at,omitzero"`
	// Why it was given back.
	Reason string `json:"reason,omitempty" order:"max=1000,personal"`
	// Your payment provider's id for it. Lists can filter by it.
	Reference string `json:"reference,omitempty" order:"max=255"`
	// What it is for. These do not decide the amount.
	Items []LineQuantity `json:"items,omitempty" order:"max=5000"`
}

// LineQuantity is a part of one of an order's lines.
type LineQuantity struct {
	// The place of the line in the order's `items`, counted from 1.
	Line int64 `json:"line" order:"max=5000,required,notnull"`
	// How many of that line. More than zero.
	Quantity int64 `json:"quantity" order:"required,notnull"`
}

// Address is where an order or its invoice goes.
type Address struct {
	// The recipient.
	Name string `json:"name,omitempty" order:"max=1000,personal"`
	// The recipient's company.
	Company string `json:"company,omitempty" order:"max=1000,personal"`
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
	// The recipient's phone number, kept as given.
	Phone string `json:"phone,omitempty" order:"max=1000,personal"`
}

// Selects reports whether a request for the chosen fields of an order gets the named one. A request that chooses none
// gets all. Every request gets id, version and a tombstone's deleted.
func Selects(chosen []string, name string) bool {
	return len(chosen) == 0 || name == "id" || name == "version" || name == "deleted" || slices.Contains(chosen, name)
}

// Code generated from pkg/contract/order.go by go generate. DO NOT EDIT.

package client

import "github.com/orderfeed/orderfeed/pkg/contract"

// OrderPatch is a JSON Merge Patch of a contract.Order.
type OrderPatch struct {
	// Your own id for the order. Unique among the tenant's live orders.
	ExternalID Change[string] `json:"externalId,omitzero"`
	// Your own id for the customer.
	CustomerID Change[string] `json:"customerId,omitzero"`
	// The customer's email address.
	Email Change[string] `json:"email,omitzero"`
	// An ISO 4217 code, current or withdrawn.
	Currency Change[string] `json:"currency,omitzero"`
	// The order's lines. It replaces the whole list.
	Items Change[[]contract.Item] `json:"items,omitzero"`
	// The order's own amounts: shipping, fees, taxes and discounts. It replaces the whole list.
	Charges Change[[]contract.Charge] `json:"charges,omitzero"`
	// True if the prices already hold the tax. Then `taxTotal` is not added to `total`.
	TaxIncluded Change[bool] `json:"taxIncluded,omitzero"`
	// Where the order is shipped.
	ShippingAddress Change[AddressPatch] `json:"shippingAddress,omitzero"`
	// Where the invoice goes.
	BillingAddress Change[AddressPatch] `json:"billingAddress,omitzero"`
	// The day of delivery, at most one day before the UTC day of `createdAt`.
	DeliveryDate Change[string] `json:"deliveryDate,omitzero"`
	// Free text.
	Note Change[string] `json:"note,omitzero"`
	// Your own text by key.
	Metadata Change[MetadataPatch] `json:"metadata,omitzero"`
}

// AddressPatch is a JSON Merge Patch of a contract.Address.
type AddressPatch struct {
	// The recipient.
	Name Change[string] `json:"name,omitzero"`
	// The recipient's company.
	Company Change[string] `json:"company,omitzero"`
	// The street and number.
	Line1 Change[string] `json:"line1,omitzero"`
	// The flat, floor or building.
	Line2 Change[string] `json:"line2,omitzero"`
	// The city or town.
	City Change[string] `json:"city,omitzero"`
	// The state, province or county.
	Region Change[string] `json:"region,omitzero"`
	// The postal code.
	PostalCode Change[string] `json:"postalCode,omitzero"`
	// Kept as given. An ISO 3166-1 two-letter code is usual.
	Country Change[string] `json:"country,omitzero"`
	// The recipient's phone number, kept as given.
	Phone Change[string] `json:"phone,omitzero"`
}

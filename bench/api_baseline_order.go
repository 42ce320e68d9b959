package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// plainOrder has every field of the sample orders, so that the plain handler stores and serves as much as Orderfeed.
type plainOrder struct {
	Key             string            `bson:"_id" json:"-"`
	ID              string            `bson:"-" json:"id"`
	Tenant          string            `bson:"tenant" json:"-"`
	Version         int64             `bson:"version" json:"version"`
	ExternalID      string            `bson:"externalId,omitempty" json:"externalId,omitempty"`
	CustomerID      string            `bson:"customerId,omitempty" json:"customerId,omitempty"`
	Email           string            `bson:"email,omitempty" json:"email,omitempty"`
	Status          string            `bson:"status" json:"status"`
	Currency        string            `bson:"currency" json:"currency"`
	Items           []plainItem       `bson:"items" json:"items"`
	Charges         []plainCharge     `bson:"charges,omitempty" json:"charges,omitempty"`
	TaxIncluded     bool              `bson:"taxIncluded,omitempty" json:"taxIncluded,omitempty"`
	DiscountTotal   string            `bson:"discountTotal,omitempty" json:"discountTotal,omitempty"`
	ShippingTotal   string            `bson:"shippingTotal,omitempty" json:"shippingTotal,omitempty"`
	FeeTotal        string            `bson:"feeTotal,omitempty" json:"feeTotal,omitempty"`
	TaxTotal        string            `bson:"taxTotal,omitempty" json:"taxTotal,omitempty"`
	Total           string            `bson:"total" json:"total"`
	RefundedTotal   string            `bson:"refundedTotal,omitempty" json:"refundedTotal,omitempty"`
	ShippingAddress *plainAddress     `bson:"shippingAddress,omitempty" json:"shippingAddress,omitempty"`
	BillingAddress  *plainAddress     `bson:"billingAddress,omitempty" json:"billingAddress,omitempty"`
	Note            string            `bson:"note,omitempty" json:"note,omitempty"`
	Metadata        map[string]string `bson:"metadata,omitempty" json:"metadata,omitempty"`
	Payments        []plainPayment    `bson:"payments,omitempty" json:"payments,omitempty"`
	Shipments       []plainShipment   `bson:"shipments,omitempty" json:"shipments,omitempty"`
	Refunds         []plainRefund     `bson:"refunds,omitempty" json:"refunds,omitempty"`
	ApprovedAt      *time.Time        `bson:"approvedAt,omitempty" json:"approvedAt,omitempty"`
	PaidAt          *time.Time        `bson:"paidAt,omitempty" json:"paidAt,omitempty"`
	ShippedAt       *time.Time        `bson:"shippedAt,omitempty" json:"shippedAt,omitempty"`
	DeliveredAt     *time.Time        `bson:"deliveredAt,omitempty" json:"deliveredAt,omitempty"`
	CancelledAt     *time.Time        `bson:"cancelledAt,omitempty" json:"cancelledAt,omitempty"`
	CreatedAt       time.Time         `bson:"createdAt" json:"createdAt"`
	UpdatedAt       time.Time         `bson:"updatedAt" json:"updatedAt"`
}

type plainItem struct {
	SKU       string `bson:"sku" json:"sku"`
	Name      string `bson:"name,omitempty" json:"name,omitempty"`
	Quantity  int64  `bson:"quantity" json:"quantity"`
	UnitPrice string `bson:"unitPrice" json:"unitPrice"`
	Discount  string `bson:"discount,omitempty" json:"discount,omitempty"`
	Tax       string `bson:"tax,omitempty" json:"tax,omitempty"`
	TaxRate   string `bson:"taxRate,omitempty" json:"taxRate,omitempty"`
}

type plainCharge struct {
	Type   string `bson:"type" json:"type"`
	Name   string `bson:"name,omitempty" json:"name,omitempty"`
	Amount string `bson:"amount" json:"amount"`
	Tax    string `bson:"tax,omitempty" json:"tax,omitempty"`
}

type plainAddress struct {
	Name       string `bson:"name,omitempty" json:"name,omitempty"`
	Company    string `bson:"company,omitempty" json:"company,omitempty"`
	Line1      string `bson:"line1" json:"line1"`
	City       string `bson:"city" json:"city"`
	PostalCode string `bson:"postalCode" json:"postalCode"`
	Country    string `bson:"country" json:"country"`
}

type plainPayment struct {
	Amount    string    `bson:"amount" json:"amount"`
	At        time.Time `bson:"at" json:"at"`
	Method    string    `bson:"method,omitempty" json:"method,omitempty"`
	Reference string    `bson:"reference,omitempty" json:"reference,omitempty"`
}

type plainShipment struct {
	At             time.Time   `bson:"at" json:"at"`
	Carrier        string      `bson:"carrier,omitempty" json:"carrier,omitempty"`
	TrackingNumber string      `bson:"trackingNumber,omitempty" json:"trackingNumber,omitempty"`
	Items          []plainLine `bson:"items,omitempty" json:"items,omitempty"`
}

type plainRefund struct {
	Amount    string      `bson:"amount" json:"amount"`
	At        time.Time   `bson:"at" json:"at"`
	Reason    string      `bson:"reason,omitempty" json:"reason,omitempty"`
	Reference string      `bson:"reference,omitempty" json:"reference,omitempty"`
	Items     []plainLine `bson:"items,omitempty" json:"items,omitempty"`
}

type plainLine struct {
	Line     int64 `bson:"line" json:"line"`
	Quantity int64 `bson:"quantity" json:"quantity"`
}

// addUp sets the totals of a new sample order.
func (o *plainOrder) addUp() (err error) {
	read := func(amount string) decimal.Decimal {
		value, failure := decimal.NewFromString(cmp.Or(amount, "0"))
		err = cmp.Or(err, failure)
		return value
	}
	var goods, discount, shipping, fees, tax decimal.Decimal
	for _, item := range o.Items {
		goods = goods.Add(read(item.UnitPrice).Mul(decimal.NewFromInt(item.Quantity)))
		discount, tax = discount.Add(read(item.Discount)), tax.Add(read(item.Tax))
	}
	for _, charge := range o.Charges {
		if charge.Type == "SHIPPING" {
			shipping = shipping.Add(read(charge.Amount))
		} else {
			fees = fees.Add(read(charge.Amount))
		}
		tax = tax.Add(read(charge.Tax))
	}
	total := goods.Sub(discount).Add(shipping).Add(fees)
	if !o.TaxIncluded {
		total = total.Add(tax)
	}
	write := func(amount decimal.Decimal) string {
		if amount.IsZero() {
			return ""
		}
		return amount.StringFixed(2)
	}
	o.DiscountTotal, o.ShippingTotal, o.FeeTotal = write(discount), write(shipping), write(fees)
	o.TaxTotal, o.Total = write(tax), total.StringFixed(2)
	return err
}

// plainDocument fills the index of emails and references too. Reads leave that field undecoded.
type plainDocument struct {
	Order  plainOrder `bson:",inline"`
	Lookup []string   `bson:"lookup,omitempty"`
}

func (o *plainOrder) withLookup() plainDocument {
	document := plainDocument{Order: *o}
	if o.Email != "" {
		document.Lookup = append(document.Lookup, "e"+strings.ToLower(o.Email))
	}
	for _, payment := range o.Payments {
		document.Lookup = append(document.Lookup, "r"+payment.Reference)
	}
	return document
}

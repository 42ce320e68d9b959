package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// timeFlag is a time in any spelling that the API reads.
type timeFlag contract.Time

func (t *timeFlag) UnmarshalText(text []byte) (err error) {
	t.Time, err = input.ParseTime(string(text))
	return err
}

// lineFlag is written as LINE=QUANTITY.
type lineFlag contract.LineQuantity

func (l *lineFlag) UnmarshalText(text []byte) error {
	line, quantity, _ := strings.Cut(string(text), "=")
	var lineErr, quantityErr error
	l.Line, lineErr = strconv.ParseInt(line, 10, 64)
	l.Quantity, quantityErr = strconv.ParseInt(quantity, 10, 64)
	if lineErr != nil || quantityErr != nil {
		return fmt.Errorf("%q is not LINE=QUANTITY, such as 1=2 for two of the first item", text)
	}
	return nil
}

// Dated is the flag of every payment, shipment and refund.
type Dated struct {
	At timeFlag `placeholder:"TIME" help:"When it happened, as a date or an RFC 3339 time. The default is now."`
}

// Lines is the flag that names parts of an order's items.
type Lines struct {
	Line []lineFlag `placeholder:"LINE=QUANTITY" help:"So many of this item, counted from 1. Repeat it for several."`
}

func (l Lines) items() (items []contract.LineQuantity) {
	for _, line := range l.Line {
		items = append(items, contract.LineQuantity(line))
	}
	return items
}

type ordersPayCommand struct {
	Step      `embed:""`
	Amount    contract.Money `placeholder:"AMOUNT" help:"Add a payment of this much. Without it, all that is owed is paid."`
	Method    string         `placeholder:"TEXT" help:"How it was paid, such as card."`
	Reference string         `placeholder:"ID" help:"The payment provider's id for it."`
	Dated     `embed:""`
}

func (c *ordersPayCommand) payment() contract.OrderPayment {
	return contract.OrderPayment{Amount: c.Amount, At: contract.Time(c.At), Method: c.Method, Reference: c.Reference}
}

func (c *ordersPayCommand) Validate() error {
	if c.Amount == "" && c.payment() != (contract.OrderPayment{}) {
		return errors.New("--method, --reference and --at need --amount")
	}
	if c.Amount != "" && c.Metadata != nil {
		return errors.New("--metadata cannot be used with --amount; set it with orders patch")
	}
	return nil
}

func (c *ordersPayCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	if c.Amount == "" {
		return c.take(ctx, api, out, contract.Payment)
	}
	return c.post(ctx, api, out, "payments", c.payment())
}

type ordersShipCommand struct {
	Step           `embed:""`
	Carrier        string `placeholder:"NAME" help:"Who carries the parcel."`
	TrackingNumber string `placeholder:"ID" help:"The carrier's id for the parcel."`
	Lines          `embed:""`
	Dated          `embed:""`
}

func (*ordersShipCommand) Help() string { return "Without --line, all that is left is shipped." }

func (c *ordersShipCommand) shipment() contract.OrderShipment {
	return contract.OrderShipment{At: contract.Time(c.At), Carrier: c.Carrier, TrackingNumber: c.TrackingNumber, Items: c.items()}
}

func (c *ordersShipCommand) describesParcel() bool { return !reflect.ValueOf(c.shipment()).IsZero() }

func (c *ordersShipCommand) Validate() error {
	if c.describesParcel() && c.Metadata != nil {
		return errors.New("--metadata cannot be used with --carrier, --tracking-number, --line or --at; set it with orders patch")
	}
	return nil
}

func (c *ordersShipCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	if !c.describesParcel() {
		return c.take(ctx, api, out, contract.Shipment)
	}
	return c.post(ctx, api, out, "shipments", c.shipment())
}

type ordersRefundCommand struct {
	Change    `embed:""`
	Amount    contract.Money `required:"" placeholder:"AMOUNT" help:"How much is given back."`
	Reason    string         `placeholder:"TEXT" help:"Why it is given back."`
	Reference string         `placeholder:"ID" help:"The payment provider's id for it."`
	Lines     `embed:""`
	Dated     `embed:""`
}

func (c *ordersRefundCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	return c.post(ctx, api, out, "refunds", contract.OrderRefund{
		Amount: c.Amount, At: contract.Time(c.At), Reason: c.Reason, Reference: c.Reference, Items: c.items(),
	})
}

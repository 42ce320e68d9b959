package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type ordersCommand struct {
	Connection `embed:""`

	List     ordersListCommand     `cmd:"" help:"List orders."`
	Get      ordersGetCommand      `cmd:"" help:"Show an order."`
	Versions ordersVersionsCommand `cmd:"" help:"List an order's versions."`
	Digest   ordersDigestCommand   `cmd:"" help:"Show the count, digest and feed position of all live orders."`

	Create  ordersCreateCommand `cmd:"" help:"Create an order."`
	Patch   ordersEditCommand   `cmd:"" method:"PATCH" help:"Change some fields of an order, with a JSON Merge Patch."`
	Replace ordersEditCommand   `cmd:"" method:"PUT" help:"Replace a whole order."`
	Delete  ordersDeleteCommand `cmd:"" help:"Delete an order."`

	Approve ordersTransitionCommand `cmd:"" transition:"approval" help:"Mark an order as approved."`
	Pay     ordersPayCommand        `cmd:"" help:"Mark an order as paid, or add one payment."`
	Ship    ordersShipCommand       `cmd:"" help:"Mark an order as shipped, or add one parcel."`
	Deliver ordersTransitionCommand `cmd:"" transition:"delivery" help:"Mark an order as delivered."`
	Cancel  ordersTransitionCommand `cmd:"" transition:"cancellation" help:"Cancel an order."`
	Refund  ordersRefundCommand     `cmd:"" help:"Record money given back."`
}

func (*ordersCommand) Help() string {
	return `Examples:

	orderfeed orders create '{"currency":"GBP","items":[{"sku":"A1","quantity":2,"unitPrice":"2.55"}]}'
	orderfeed orders patch ord_… '{"note":"Leave at the door"}' --if-version 1
	orderfeed orders pay ord_… --metadata receipt=R-17
	orderfeed orders ship ord_… --carrier DHL --tracking-number 0034 --line 1=2
	orderfeed orders refund ord_… --amount 2.55 --reason Broken --line 1=1
	orderfeed orders list --status paid --from-date 2024-01-01`
}

// OneOrder is the argument that names an order.
type OneOrder struct {
	ID string `arg:"" help:"The order's id."`
}

func (o OneOrder) path() string { return "/v1/orders/" + url.PathEscape(o.ID) }

// Repeatable is the flag of every write.
type Repeatable struct {
	IdempotencyKey string `placeholder:"KEY" help:"Makes the command safe to run again: a repeat gets the first run's answer."`
}

// Change is the argument and flags of a write to an existing order.
type Change struct {
	OneOrder   `embed:""`
	IfVersion  *int64 `placeholder:"N" help:"Fail unless the order is at this version."`
	Repeatable `embed:""`
}

func (c Change) options() []client.CallOption {
	options := []client.CallOption{client.IdempotencyKey(c.IdempotencyKey)}
	if c.IfVersion != nil {
		options = append(options, client.IfMatch(*c.IfVersion))
	}
	return options
}

// callAndShow makes a call that answers with an order.
func callAndShow(
	ctx context.Context, api *client.Client, out *terminal.Terminal,
	method, path string, body json.RawMessage, options ...client.CallOption,
) error {
	var order json.RawMessage
	if err := api.Do(ctx, method, path, nil, body, &order, options...); err != nil {
		return err
	}
	return showOrder(out, order)
}

type ordersGetCommand struct {
	OneOrder `embed:""`
}

func (c *ordersGetCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	return callAndShow(ctx, api, out, http.MethodGet, c.path(), nil)
}

type ordersCreateCommand struct {
	Document   `embed:""`
	Repeatable `embed:""`
}

func (c *ordersCreateCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	body, err := c.read(ctx)
	if err != nil {
		return err
	}
	return callAndShow(ctx, api, out, http.MethodPost, "/v1/orders", body, client.IdempotencyKey(c.IdempotencyKey))
}

type ordersEditCommand struct {
	Change   `embed:""`
	Document `embed:""`
}

func (c *ordersEditCommand) Run(ctx context.Context, command *kong.Context, api *client.Client, out *terminal.Terminal) error {
	body, err := c.read(ctx)
	if err != nil {
		return err
	}
	return callAndShow(ctx, api, out, command.Selected().Tag.Get("method"), c.path(), body, c.options()...)
}

// post sends a body to one of the order's routes, and shows the order.
func (c Change) post(ctx context.Context, api *client.Client, out *terminal.Terminal, route string, body any) error {
	raw, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return callAndShow(ctx, api, out, http.MethodPost, c.path()+"/"+route, raw, c.options()...)
}

// Step is the argument and flags of a change of status.
type Step struct {
	Change   `embed:""`
	Metadata map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"Merged into the order's metadata. Repeat it for several."`
}

func (s Step) take(ctx context.Context, api *client.Client, out *terminal.Terminal, step contract.Transition) error {
	return s.post(ctx, api, out, string(step), contract.Order{Metadata: s.Metadata})
}

type ordersTransitionCommand struct {
	Step `embed:""`
}

func (c *ordersTransitionCommand) Run(ctx context.Context, command *kong.Context, api *client.Client, out *terminal.Terminal) error {
	return c.take(ctx, api, out, contract.Transition(command.Selected().Tag.Get("transition")))
}

type ordersDeleteCommand struct {
	Change `embed:""`
}

func (c *ordersDeleteCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	if err := api.DeleteOrder(ctx, c.ID, c.options()...); err != nil {
		return err
	}
	return out.Result(contract.Order{ID: c.ID, Deleted: true}, "Deleted %s.", c.ID)
}

type ordersVersionsCommand struct {
	OneOrder `embed:""`
	Actions  bool `help:"Add each version's action and actor to JSON Lines. A table always has them."`
}

func (c *ordersVersionsCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	list, read := newVersionList(out), api.OrderVersionPagesRaw
	if c.Actions || out.Tables {
		read = api.OrderHistoryPagesRaw
	}
	for page, err := range read(ctx, c.ID, client.Paging{}) {
		if err != nil {
			return err
		}
		if err := list.print(page.Items); err != nil {
			return err
		}
	}
	return nil
}

type ordersDigestCommand struct{}

func (*ordersDigestCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	head, err := api.OrderDigest(ctx)
	if err != nil {
		return err
	}
	if !out.Tables {
		return out.JSON(head)
	}
	table := out.Table("ORDERS", "DIGEST", "CONTENT DIGEST", "SEQUENCE", "FEED CURSOR")
	table.Row(head.Count, head.Digest, head.ContentDigest, head.Sequence, head.FeedCursor)
	return table.Flush()
}

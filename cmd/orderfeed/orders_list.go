package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Filter is the flags that narrow both a list and an export.
type Filter struct {
	Status     []string `group:"Filters" help:"Any of pending, approved, paid, shipped, delivered, cancelled."`
	CustomerID string   `group:"Filters" placeholder:"ID" help:"One customer's orders."`
	FromDate   string   `group:"Filters" placeholder:"TIME" help:"Created at or after this date or RFC 3339 time."`
	ToDate     string   `group:"Filters" placeholder:"TIME" help:"Created before this time, or on or before this date."`
}

// sortOrder is a value that may begin with a hyphen, which would otherwise make it a flag.
type sortOrder string

func (s *sortOrder) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() {
		return errors.New("needs a field")
	}
	*s = sortOrder(token.String())
	return nil
}

type ordersListCommand struct {
	Filter         `embed:""`
	IDs            []string `group:"Filters" name:"ids" placeholder:"ID" help:"These orders."`
	ExternalID     string   `group:"Filters" placeholder:"ID" help:"The order with this external id."`
	Email          string   `group:"Filters" placeholder:"ADDRESS" help:"Orders with this email address, in any letter case."`
	Reference      string   `group:"Filters" placeholder:"TEXT" help:"Orders with this payment or refund reference, or tracking number."`
	UpdatedSince   string   `group:"Filters" placeholder:"TIME" help:"Changed or deleted at or after this time. Sorts by updatedAt."`
	UpdatedBefore  string   `group:"Filters" placeholder:"TIME" help:"Changed before this time."`
	IncludeDeleted *bool    `group:"Filters" negatable:"" help:"List tombstones too."`

	Sort     sortOrder `placeholder:"FIELD" help:"createdAt (the default) or updatedAt. A leading - reverses it."`
	Fields   []string  `placeholder:"FIELD" help:"Only these fields, with id and version."`
	Snapshot bool      `help:"List the orders as they were at one moment, whatever is written meanwhile."`
	Limit    uint32    `xor:"limit" placeholder:"N" help:"Stop after this many. The default is 50 in a table and all in JSON Lines."`
	All      bool      `xor:"limit,page" help:"List every order in a table too."`
	Cursor   string    `xor:"start" placeholder:"CURSOR" help:"Go on where an earlier list stopped."`
	Page     uint32    `xor:"start,page" placeholder:"N" help:"Only this page, from 1, of --limit orders."`
	Count    bool      `help:"Print only how many orders match."`
}

func (*ordersListCommand) Help() string {
	return `Examples:

	orderfeed orders list --sort -createdAt --limit 10
	orderfeed orders list --status paid,shipped --from-date 2024-01-01 --to-date 2024-01-31 > january.jsonl
	orderfeed orders list --customer-id 17850 --count
	orderfeed orders list --email ada@example.com`
}

func (c *ordersListCommand) query() client.OrderQuery {
	query := client.OrderQuery{
		Paging: client.Paging{Cursor: c.Cursor}, IDs: c.IDs, CustomerID: c.CustomerID, ExternalID: c.ExternalID,
		Email: c.Email, Reference: c.Reference,
		FromDate: c.FromDate, ToDate: c.ToDate, UpdatedSince: c.UpdatedSince, UpdatedBefore: c.UpdatedBefore,
		IncludeDeleted: c.IncludeDeleted, Fields: c.Fields, Sort: string(c.Sort), Snapshot: c.Snapshot, Page: int(c.Page),
	}
	for _, status := range c.Status {
		query.Statuses = append(query.Statuses, contract.Status(status))
	}
	return query
}

func (c *ordersListCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	query := c.query()
	if c.Count {
		query.Limit, query.Count = 1, true
		page, err := api.ListOrdersRaw(ctx, query)
		if err != nil {
			return err
		}
		return out.JSON(page.Page.TotalCount)
	}
	list := newOrderList(out, strings.HasSuffix(query.Sort, "updatedAt") || c.UpdatedSince != "")
	if len(c.Fields) > 0 {
		list = newFieldList(out, c.Fields)
	}
	wanted := math.MaxInt
	if c.Limit > 0 || c.Page > 0 || out.Tables && !c.All {
		wanted = cmp.Or(int(c.Limit), contract.DefaultPageLimit)
	}
	for listed := 0; ; {
		// Asking for no more than is wanted makes the last page's cursor the place to go on from.
		query.Limit = wanted - listed
		if c.Page == 0 {
			query.Limit = min(query.Limit, contract.MaxPageLimit)
		}
		page, err := api.ListOrdersRaw(ctx, query)
		if err != nil {
			return err
		}
		if err := list.print(page.Items); err != nil {
			return err
		}
		listed += len(page.Items)
		switch next := page.Page.NextCursor; {
		case next != nil && listed < wanted:
			query.Cursor, query.Page = *next, 0
			continue
		case next != nil:
			out.Notef("There are more. Go on with --cursor=%s", *next)
		case listed == 0 && out.Tables:
			out.Notef("No orders match.")
		}
		if c.Snapshot {
			out.Notef("Changes after this snapshot: orderfeed changes --cursor=%s", page.FeedCursor)
		}
		return nil
	}
}

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// quietErasure is how long an erasure may take before the command tells what it waits for.
const quietErasure = 2 * time.Second

type eraseCommand struct {
	// These two are lists only so that a repeated flag can be refused. Otherwise its last value alone would be erased.
	CustomerID []string `xor:"whose" sep:"none" aliases:"customer" placeholder:"ID" help:"Erase every order that has or once had this customer."`
	Email      []string `xor:"whose" sep:"none" placeholder:"ADDRESS" help:"The same for an email address, in any letter case."`
	OrderID    []string `xor:"whose" aliases:"order,order-ids" placeholder:"ID" help:"Erase this order. Repeat it for several."`
	List       bool     `xor:"whose" help:"List the erasures so far, and erase nothing."`

	Yes    bool `short:"y" help:"Do not ask first."`
	DryRun bool `help:"Only count the orders."`
	NoWait bool `help:"Start the erasure, and do not wait for its end."`

	Connection `embed:""`
}

func (*eraseCommand) Help() string {
	return `It removes names, addresses and other personal fields from every copy that the server holds. Amounts, items and ` +
		`times stay. It cannot be undone. The API key needs the scope erasures. Example:

	orderfeed erase --email ada@example.com`
}

// Validate is called by kong.
func (c *eraseCommand) Validate() error {
	if len(c.CustomerID) > 1 || len(c.Email) > 1 {
		return errors.New("an erasure takes one customer id or one email address; run the command once for each")
	}
	if request := c.request(); request.CustomerID == "" && request.Email == "" && len(request.OrderIDs) == 0 && !c.List {
		return errors.New("give --customer-id, --email or --order-id, with a value that is not empty")
	}
	return nil
}

func (c *eraseCommand) request() contract.ErasureRequest {
	return contract.ErasureRequest{CustomerID: cmp.Or(c.CustomerID...), Email: cmp.Or(c.Email...), OrderIDs: c.OrderID}
}

func (c *eraseCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	if c.List {
		return listErasures(ctx, api, out)
	}
	request := c.request()
	if c.DryRun || !c.Yes {
		preview, err := api.PreviewErasure(ctx, request)
		if err != nil {
			return err
		}
		if c.DryRun {
			return out.Result(preview, "The erasure would cover %s. Nothing was erased.", counted(preview.OrderCount, "order"))
		}
		if err := confirmErasure(ctx, api, out, preview); err != nil {
			return err
		}
	}
	erasure, err := api.CreateErasure(ctx, request)
	if err != nil {
		return err
	}
	if c.NoWait {
		return out.Result(erasure, "Started erasure %s. `orderfeed erase --list` shows how far it is.", erasure.ID)
	}
	return awaitErasure(ctx, api, out, erasure.ID)
}

func confirmErasure(ctx context.Context, api *client.Client, out *terminal.Terminal, preview contract.ErasurePreview) error {
	me, err := api.Me(ctx)
	if err != nil {
		return err
	}
	out.Notef("This erases the personal data of %s of tenant %s, and cannot be undone. Go on? [y/N]",
		counted(preview.OrderCount, "order"), me.Tenant)
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // No answer counts as no.
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was erased; answer yes, or give --yes in a script")
		}
		return nil
	}
}

func awaitErasure(ctx context.Context, api *client.Client, out *terminal.Terminal, id string) error {
	began, told := time.Now(), ""
	var last contract.Erasure
	for erasure, err := range api.WatchErasure(ctx, id) {
		if err != nil {
			out.Notef("Erasure %s goes on in the server. `orderfeed erase --list` shows how far it is.", id)
			return err
		}
		last = erasure
		if reason := firstReason(erasure); reason != told && reason != "" && time.Since(began) > quietErasure {
			out.Notef("Waiting: %s", reason)
			told = reason
		}
	}
	return out.Result(last, "Erased the personal data of %s (%s).", counted(last.OrderCount, "order"), id)
}

func firstReason(erasure contract.Erasure) string {
	if len(erasure.WaitingFor) == 0 {
		return ""
	}
	return erasure.WaitingFor[0].Reason
}

func listErasures(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	table := out.Table("ID", "STATUS", "BY", "ORDERS", "CREATED", "WAITING FOR")
	for erasure, err := range api.Erasures(ctx, client.ErasureQuery{}) {
		if err != nil {
			return err
		}
		err = table.Result(erasure, erasure.ID, erasure.Status, erasure.By, erasure.OrderCount,
			shortTime(erasure.CreatedAt.Time), firstReason(erasure))
		if err != nil {
			return err
		}
	}
	return table.Flush()
}

package main

import (
	"context"
	"errors"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type webhooksDeliveriesCommand struct {
	Endpoint string                  `placeholder:"ID" help:"Only those to this endpoint."`
	Export   string                  `placeholder:"ID" help:"Only those about this export."`
	Status   contract.DeliveryStatus `placeholder:"STATUS" help:"Only those that are pending, delivered or failed."`
	Limit    uint32                  `default:"20" help:"Stop after this many. 0 is all."`
}

func (c *webhooksDeliveriesCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	query := client.DeliveryQuery{Status: c.Status, EndpointID: c.Endpoint, ExportID: c.Export}
	query.Limit = min(int(c.Limit), contract.MaxPageLimit)
	table := out.Table("ID", "CREATED", "TYPE", "EVENTS", "STATUS", "ATTEMPTS", "URL", "LAST ERROR")
	var printed uint32
	for delivery, err := range api.WebhookDeliveries(ctx, query) {
		if err != nil {
			return err
		}
		var last contract.DeliveryAttempt
		if count := len(delivery.Attempts); count > 0 {
			last = delivery.Attempts[count-1]
		}
		err = table.Result(delivery, delivery.ID, shortTime(delivery.CreatedAt.Time), delivery.Type, delivery.EventCount, delivery.Status,
			len(delivery.Attempts), delivery.URL, last.Error)
		if err != nil {
			return err
		}
		printed++
		if printed == c.Limit {
			break
		}
	}
	return table.Flush()
}

type webhooksDeliveryCommand struct {
	ID string `arg:"" name:"delivery" help:"The delivery's id, which is its webhook-id."`
}

func (c *webhooksDeliveryCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	delivery, err := api.GetWebhookDelivery(ctx, c.ID)
	if err != nil {
		return err
	}
	if !out.Tables {
		return out.JSON(delivery)
	}
	out.Printf("%s to %s is %s.", delivery.Type, delivery.URL, delivery.Status)
	if delivery.Cursor != "" {
		out.Printf("To replay from it, set the endpoint's cursor to %s.", delivery.PreviousCursor)
	}
	if delivery.Cursor != "" && delivery.Status == contract.DeliveryPending {
		out.Printf("To skip it, set the cursor to %s.", delivery.Cursor)
	}
	table := out.Table("TIME", "MILLISECONDS", "ERROR", "ANSWER")
	for _, attempt := range delivery.Attempts {
		table.Row(shortTime(attempt.Time.Time), attempt.DurationMs, attempt.Error, attempt.Response)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	out.Printf("%s", delivery.Body)
	return nil
}

type webhooksRedeliverCommand struct {
	ID       string `arg:"" name:"delivery" optional:"" help:"The id of the one delivery to send again."`
	Failed   bool   `help:"Send again all that have failed or wait for a retry."`
	Endpoint string `placeholder:"ID" help:"With --failed, only those to this endpoint."`
}

func (c *webhooksRedeliverCommand) Validate() error {
	if c.Failed == (c.ID != "") || c.Endpoint != "" && !c.Failed {
		return errors.New("give either a delivery's id or --failed")
	}
	return nil
}

func (c *webhooksRedeliverCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	if !c.Failed {
		delivery, err := api.RedeliverWebhook(ctx, c.ID)
		return showQueued(out, delivery, err)
	}
	result, err := api.RedeliverWebhooks(ctx, contract.RedeliveriesRequest{EndpointID: c.Endpoint})
	if err != nil {
		return err
	}
	for _, skipped := range result.Skipped {
		out.Notef("Skipped %s to %s, which is %s.", counted(skipped.Count, "delivery"), skipped.EndpointID, skipped.Reason)
	}
	return out.Result(result, "Queued %s.", counted(result.Count, "delivery"))
}

// showQueued prints the delivery that a call returned, unless the call failed.
func showQueued(out *terminal.Terminal, delivery contract.WebhookDelivery, err error) error {
	if err != nil {
		return err
	}
	return out.Result(delivery, "Queued. See its outcome with: orderfeed webhooks delivery %s", delivery.ID)
}

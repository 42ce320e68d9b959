package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type webhooksCommand struct {
	Connection `embed:""`

	Listen webhooksListenCommand `cmd:"" group:"Receiving" help:"Print each webhook that arrives with a valid signature."`

	Create webhooksCreateCommand `cmd:"" group:"Endpoints" help:"Add an endpoint, and print it with its secret."`
	List   webhooksListCommand   `cmd:"" group:"Endpoints" help:"List the endpoints with their lag and last error."`
	Get    webhooksGetCommand    `cmd:"" group:"Endpoints" help:"Show an endpoint."`
	Update webhooksUpdateCommand `cmd:"" group:"Endpoints" help:"Change, disable or enable an endpoint, or replay or skip its events."`
	Retry  webhooksRetryCommand  `cmd:"" group:"Endpoints" help:"Send an endpoint's failed order events again now."`
	Ping   webhooksPingCommand   `cmd:"" group:"Endpoints" help:"Send a test webhook to an endpoint."`
	Rotate webhooksRotateCommand `cmd:"" group:"Endpoints" help:"Give an endpoint a new secret. For 24 hours the old one signs too."`
	Delete webhooksDeleteCommand `cmd:"" group:"Endpoints" help:"Delete an endpoint."`

	Deliveries webhooksDeliveriesCommand `cmd:"" group:"Deliveries" help:"List the deliveries, newest first."`
	Delivery   webhooksDeliveryCommand   `cmd:"" group:"Deliveries" help:"Show a delivery with its attempts and its body."`
	Redeliver  webhooksRedeliverCommand  `cmd:"" group:"Deliveries" help:"Send one delivery again, or all that have failed."`
}

// EndpointSettings is the flags that set an endpoint's fields.
type EndpointSettings struct {
	Events    []contract.WebhookType `placeholder:"TYPE" help:"order.created, order.updated, order.deleted, export.completed, export.failed or export.cancelled."`
	Cursor    *string                `placeholder:"CURSOR" help:"Send the order events after this feed cursor, or from 'oldest' or 'now'."`
	Actions   []contract.Action      `placeholder:"ACTION" help:"Send only the order events with these actions, such as payment. '*' is all."`
	Fields    []string               `placeholder:"FIELD" help:"The fields of each order to send. '*' is all."`
	MaxEvents *int                   `placeholder:"N" help:"The most order events in one request, from 1 to 1000."`
}

// Validate refuses the values that a request would leave out, as the server would then take the default.
func (s *EndpointSettings) Validate() error {
	if s.Cursor != nil && *s.Cursor == "" {
		return errors.New("--cursor is empty; give a value or leave it out")
	}
	if s.MaxEvents != nil && *s.MaxEvents < 1 {
		return fmt.Errorf("--max-events must be from 1 to %d", contract.MaxWebhookEvents)
	}
	return nil
}

func (s *EndpointSettings) request(url string) contract.WebhookEndpointRequest {
	request := contract.WebhookEndpointRequest{URL: url, Events: s.Events, Actions: s.Actions, Fields: s.Fields}
	if s.Cursor != nil {
		request.Cursor = *s.Cursor
	}
	if s.MaxEvents != nil {
		request.MaxEvents = *s.MaxEvents
	}
	return request
}

// EndpointID is the argument of a command that acts on one endpoint.
type EndpointID struct {
	ID string `arg:"" name:"endpoint" help:"The endpoint's id."`
}

type webhooksCreateCommand struct {
	Receiver         string `arg:"" name:"receiver-url" help:"Where to send the webhooks."`
	EndpointSettings `embed:""`
}

func (*webhooksCreateCommand) Help() string {
	return `Without --events the endpoint hears only of exports. Order events start now, with id, version, externalId and status.

	orderfeed webhooks create https://erp.example.com/paid --events order.updated --actions payment --fields '*'`
}

func (c *webhooksCreateCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	endpoint, err := api.CreateWebhookEndpoint(ctx, c.request(c.Receiver))
	return showEndpoint(out, endpoint, err)
}

type webhooksListCommand struct{}

func (*webhooksListCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	table := out.Table("ID", "URL", "STATE", "LAG", "EVENTS", "LAST ERROR")
	for endpoint, err := range api.WebhookEndpoints(ctx, client.Paging{}) {
		if err != nil {
			return err
		}
		err = table.Result(endpoint, endpoint.ID, endpoint.URL, stateOf(endpoint), lagOf(endpoint),
			commaList(endpoint.Events), terminal.Clip(endpoint.LastError))
		if err != nil {
			return err
		}
	}
	return table.Flush()
}

type webhooksGetCommand struct {
	EndpointID `embed:""`
}

func (c *webhooksGetCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	endpoint, err := api.GetWebhookEndpoint(ctx, c.ID)
	return showEndpoint(out, endpoint, err)
}

type webhooksUpdateCommand struct {
	EndpointID       `embed:""`
	ReceiverURL      string `placeholder:"URL" help:"Where to send the webhooks."`
	Enable           bool   `xor:"state" help:"Send again, from where the endpoint stopped."`
	Disable          bool   `xor:"state" help:"Stop sending. The endpoint keeps its cursor."`
	EndpointSettings `embed:""`
}

func (*webhooksUpdateCommand) Help() string {
	return `Examples:

	orderfeed webhooks update whe_… --cursor oldest   # replay all that the feed keeps
	orderfeed webhooks update whe_… --cursor now      # skip all that waits`
}

func (c *webhooksUpdateCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	request := c.request(c.ReceiverURL)
	if c.Enable || c.Disable {
		request.Enabled = &c.Enable
	}
	endpoint, err := api.PatchWebhookEndpoint(ctx, c.ID, request)
	return showEndpoint(out, endpoint, err)
}

type webhooksRetryCommand struct {
	EndpointID `embed:""`
}

func (c *webhooksRetryCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	endpoint, err := api.RetryWebhookEndpoint(ctx, c.ID)
	return showEndpoint(out, endpoint, err)
}

type webhooksPingCommand struct {
	EndpointID `embed:""`
}

func (c *webhooksPingCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	delivery, err := api.PingWebhookEndpoint(ctx, c.ID)
	return showQueued(out, delivery, err)
}

type webhooksRotateCommand struct {
	EndpointID `embed:""`
}

func (c *webhooksRotateCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	endpoint, err := api.RotateWebhookEndpointSecret(ctx, c.ID)
	return showEndpoint(out, endpoint, err)
}

type webhooksDeleteCommand struct {
	EndpointID `embed:""`
}

func (c *webhooksDeleteCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	err := api.DeleteWebhookEndpoint(ctx, c.ID)
	if err == nil {
		out.Notef("Deleted %s.", c.ID)
	}
	return err
}

// showEndpoint prints the endpoint that a call returned, unless the call failed.
func showEndpoint(out *terminal.Terminal, endpoint contract.WebhookEndpoint, err error) error {
	if err != nil {
		return err
	}
	if !out.Tables {
		return out.JSON(endpoint)
	}
	table := out.Table()
	row := func(name, value string) {
		if value != "" {
			table.Row(name, value)
		}
	}
	row("Endpoint", endpoint.ID)
	row("URL", endpoint.URL)
	row("State", stateOf(endpoint))
	row("Reason", endpoint.DisabledReason)
	row("Events", commaList(endpoint.Events))
	if endpoint.MaxEvents > 0 {
		row("Actions", cmp.Or(commaList(endpoint.Actions), contract.Every))
		row("Fields", commaList(endpoint.Fields))
		row("Max events", fmt.Sprint(endpoint.MaxEvents))
	}
	row("Cursor", endpoint.Cursor)
	row("Lag", lagOf(endpoint))
	row("Failing since", shortTime(endpoint.FailingSince.Time))
	row("Last error", endpoint.LastError)
	row("Next attempt", shortTime(endpoint.NextAttemptAt.Time))
	row("Secret", endpoint.Secret)
	return table.Flush()
}

func stateOf(endpoint contract.WebhookEndpoint) string {
	switch {
	case !endpoint.Enabled:
		return "disabled"
	case endpoint.FailureCount > 0:
		return counted(endpoint.FailureCount, "failure")
	default:
		return "enabled"
	}
}

func lagOf(endpoint contract.WebhookEndpoint) string {
	if endpoint.Lag == nil {
		return ""
	}
	return counted(*endpoint.Lag, "event")
}

func commaList[Name ~string](names []Name) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ",")
}

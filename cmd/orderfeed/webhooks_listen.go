package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/signal"
	"syscall"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type webhooksListenCommand struct {
	Listen string   `env:"ORDERFEED_WEBHOOK_LISTEN" default:"127.0.0.1:8081" help:"Address to listen on. Port 0 picks a free one."`
	Secret []string `env:"ORDERFEED_WEBHOOK_SECRET" xor:"source" help:"An endpoint's whsec_ secret (repeatable). The default is the callback secret."`
	Orders bool     `xor:"source" help:"Add an endpoint for all order events at this address, and delete it at the end."`
}

func (*webhooksListenCommand) Help() string {
	return `Order events are printed one a line. The server must be able to reach the address. Examples:

	orderfeed webhooks listen --orders

	orderfeed webhooks listen
	orderfeed export --out announced --callback-url http://127.0.0.1:8081   # in another terminal`
}

func (c *webhooksListenCommand) Run(ctx context.Context, parent *webhooksCommand, out *terminal.Terminal) error {
	listener, err := listen(c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	url, secrets := urlOf(listener.Addr().(*net.TCPAddr)), c.Secret
	if len(secrets) > 0 {
		return printWebhooks(ctx, listener, secrets, out)
	}
	if err := refuseEmpty("ORDERFEED_WEBHOOK_SECRET"); err != nil {
		return err
	}
	api, err := parent.ProvideClient(out)
	if err != nil {
		return err
	}
	if c.Orders {
		ctx, stop := untilHangup(ctx)
		defer stop()
		return withOrderEndpoint(ctx, api, url, func(secret string) error {
			return printWebhooks(ctx, listener, []string{secret}, out)
		})
	}
	secret, err := api.CallbackSecret(ctx)
	if err != nil {
		return err
	}
	return printWebhooks(ctx, listener, []string{secret}, out)
}

// untilHangup ends the context when the terminal is closed, unless the program was started with nohup.
func untilHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

// withOrderEndpoint runs use while an endpoint sends every order event to the URL.
func withOrderEndpoint(ctx context.Context, api *client.Client, url string, use func(secret string) error) error {
	// A reader that stops early, as head does, would otherwise end the process before the endpoint is deleted.
	signal.Ignore(syscall.SIGPIPE)
	endpoint, err := api.CreateWebhookEndpoint(ctx, contract.WebhookEndpointRequest{
		URL: url, Events: contract.OrderWebhookTypes, Fields: []string{contract.Every},
	})
	if err != nil {
		return err
	}
	useErr := use(endpoint.Secret)
	ctx, cancel := background.Grace(ctx, 5*time.Second)
	defer cancel()
	if err := api.DeleteWebhookEndpoint(ctx, endpoint.ID); err != nil {
		return errors.Join(useErr, fmt.Errorf("delete the endpoint %s: %w", endpoint.ID, err))
	}
	return useErr
}

package main

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
)

type webhooksCommand struct {
	Listen webhooksListenCommand `cmd:"" help:"Print each webhook that arrives with a valid signature."`
}

type webhooksListenCommand struct {
	Listen string   `env:"ORDERFEED_WEBHOOK_LISTEN" default:"127.0.0.1:8081" help:"Address to listen on. Port 0 picks a free one."`
	Secret []string `env:"ORDERFEED_WEBHOOK_SECRET" help:"An endpoint's whsec_ secret (repeatable). The default is the callback secret."`

	Connection `embed:""`
}

func (*webhooksListenCommand) Help() string {
	return `Example:

	orderfeed webhooks listen
	orderfeed export --out announced --callback-url http://127.0.0.1:8081   # in another terminal`
}

func (c *webhooksListenCommand) Run(ctx context.Context, out *terminal.Terminal) error {
	secrets, err := c.secrets(ctx, out)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var printing sync.Mutex
	table := out.Table("TIME", "TYPE", "DELIVERY", "EXPORT")
	verifier, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		printing.Lock()
		defer printing.Unlock()
		if out.Tables {
			table.Row(shortTime(webhook.Timestamp.Time), webhook.Type, webhook.ID, webhook.Data.ID)
		} else {
			_ = out.JSON(webhook) // Flush reports it.
		}
		err := table.Flush()
		if err != nil {
			stop(err)
		}
		return err
	}, secrets...)
	if err != nil {
		return err
	}
	listener, err := listen(c.Listen)
	if err != nil {
		return err
	}
	server := &http.Server{ReadTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		verifier.ServeHTTP(refusalNoter{w, out}, r)
	})}
	out.Notef("Listening for webhooks on %s. Ctrl-C stops it.", urlOf(listener.Addr().(*net.TCPAddr)))
	go func() { stop(server.Serve(listener)) }()
	<-ctx.Done()
	if err := server.Shutdown(context.Background()); err != nil {
		return err
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

func (c *webhooksListenCommand) secrets(ctx context.Context, out *terminal.Terminal) ([]string, error) {
	if len(c.Secret) > 0 {
		return c.Secret, nil
	}
	if err := refuseEmpty("ORDERFEED_WEBHOOK_SECRET"); err != nil {
		return nil, err
	}
	api, err := c.ProvideClient(out)
	if err != nil {
		return nil, err
	}
	secret, err := api.CallbackSecret(ctx)
	return []string{secret}, err
}

// refusalNoter tells the user why a request was turned away. The verifier writes a body only then.
type refusalNoter struct {
	http.ResponseWriter
	out *terminal.Terminal
}

func (n refusalNoter) Write(reason []byte) (int, error) {
	n.out.Notef("Refused a request: %s", bytes.TrimSpace(reason))
	return n.ResponseWriter.Write(reason)
}

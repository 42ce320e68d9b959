package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// printWebhooks serves until ctx ends or the output fails.
func printWebhooks(ctx context.Context, listener net.Listener, secrets []string, out *terminal.Terminal) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	printer := &webhookPrinter{out: out, webhooks: out.Table("TIME", "TYPE", "DELIVERY", "EXPORT"), events: newEventTable(out)}
	// Several secrets may be those of several endpoints, whose requests do not follow one another.
	if len(secrets) == 1 {
		printer.chain = client.NewOrderChain(client.Checkpoint{})
	}
	verifier, err := client.NewWebhookHandler(func(ctx context.Context, webhook client.ReceivedWebhook) error {
		err := printer.print(ctx, webhook)
		if err != nil {
			stop(err)
		}
		return err
	}, secrets...)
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

// webhookPrinter prints one webhook at a time.
type webhookPrinter struct {
	mutex            sync.Mutex
	out              *terminal.Terminal
	webhooks, events *terminal.Table
	// chain is nil if repeats and gaps cannot be told.
	chain *client.OrderChain
}

func (p *webhookPrinter) print(ctx context.Context, webhook client.ReceivedWebhook) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if webhook.Orders == nil || p.chain == nil {
		return p.printContent(webhook)
	}
	return p.chain.Handle(ctx, webhook, func(_ context.Context, orders client.ReceivedOrders) error {
		if orders.Continuity != client.InOrder {
			p.out.Notef("This request does not follow the one before it: a %s, up to the cursor %s.",
				orders.Continuity, orders.Cursor)
		}
		return p.printContent(webhook)
	})
}

func (p *webhookPrinter) printContent(webhook client.ReceivedWebhook) error {
	if webhook.Type == contract.WebhookOrdersChanged {
		return p.printEvents(webhook.Body)
	}
	if !p.out.Tables {
		return cmp.Or(p.out.JSON(webhook), p.out.Flush())
	}
	p.webhooks.Row(shortTime(webhook.Timestamp.Time), webhook.Type, webhook.ID, webhook.Data.ID)
	return p.webhooks.Flush()
}

// printEvents prints the events in the bytes in which they came, as `changes` does.
func (p *webhookPrinter) printEvents(body []byte) error {
	var webhook struct {
		Data struct{ Events []json.RawMessage }
	}
	if err := json.Unmarshal(body, &webhook); err != nil {
		return err
	}
	for _, event := range webhook.Data.Events {
		if err := printEvent(p.out, p.events, event); err != nil {
			return err
		}
	}
	return p.events.Flush()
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

// Package demo walks the whole path through the SDK, as an integrator would. A step is printed only after its check
// has held, and every digest on the demo's side is computed from the orders that it received.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	orderCount = 10_000
	// stepTimeout turns a hang into a failure, and is generous to a busy computer.
	stepTimeout = 2 * time.Minute
)

type demo struct {
	api      *client.Client
	ids      []string
	webhooks chan client.ReceivedWebhook
	callback string
	export   contract.Export
	copy     orderSet
}

// Run needs a tenant without orders, on a server that may send webhooks to loopback.
func Run(ctx context.Context, api *client.Client, say func(format string, args ...any)) error {
	d := &demo{api: api, copy: newOrderSet(), webhooks: make(chan client.ReceivedWebhook, 1)}
	receiver, err := d.startReceiver(ctx)
	if err != nil {
		return err
	}
	defer receiver.Close()
	say("")
	for _, step := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{
		{"Create", d.create}, {"Page", d.page}, {"Export", d.exportDuringWrites},
		{"Webhook", d.awaitWebhook}, {"Feed", d.followFeed}, {"Digest", d.compareVersions}, {"Content", d.compareContent},
	} {
		began := time.Now()
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		held, err := step.run(ctx)
		cancel()
		if err != nil {
			return fmt.Errorf("the step %q failed: %w", step.name, err)
		}
		say("  ✓ %-8s %-66s %5.2fs", step.name, held, time.Since(began).Seconds())
	}
	say("")
	say("Snapshot plus feed equals the server. For a server of your own, run: orderfeed dev")
	return nil
}

func (d *demo) startReceiver(ctx context.Context) (*http.Server, error) {
	secret, err := d.api.CallbackSecret(ctx)
	if err != nil {
		return nil, err
	}
	verifier, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		select {
		case d.webhooks <- webhook:
		default: // a repeat
		}
		return nil
	}, secret)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d.callback = "http://" + listener.Addr().String()
	server := &http.Server{Handler: verifier, ReadTimeout: stepTimeout}
	go func() { _ = server.Serve(listener) }() // Without a receiver, the webhook's step fails.
	return server, nil
}

func (d *demo) create(ctx context.Context) (string, error) {
	for orders := range sample.Batches(1, orderCount) {
		batch, err := d.api.CreateOrders(ctx, orders)
		if err != nil {
			return "", err
		}
		for _, result := range batch.Results {
			if result.Error != nil {
				return "", result.Error
			}
			d.ids = append(d.ids, result.ID)
		}
	}
	return fmt.Sprintf("%d orders, in batches of %d", len(d.ids), contract.MaxBatchOrders), nil
}

func (d *demo) page(ctx context.Context) (string, error) {
	seen := newOrderSet()
	for page, err := range d.api.OrderPagesRaw(ctx, client.OrderQuery{}) {
		if err != nil {
			return "", err
		}
		for _, order := range page.Items {
			if err := seen.add(order); err != nil {
				return "", err
			}
		}
	}
	for _, id := range d.ids {
		if _, ok := seen.orders[id]; !ok {
			return "", fmt.Errorf("no page had %s", id)
		}
	}
	return fmt.Sprintf("a walk by cursor met each of the %d exactly once", seen.Count), nil
}

func (d *demo) exportDuringWrites(ctx context.Context) (string, error) {
	writer := startWriter(ctx, d.api, d.ids)
	err := d.takeExport(ctx)
	if err := errors.Join(err, writer.stop()); err != nil {
		return "", err
	}
	if d.copy.State != d.export.State.State {
		return "", fmt.Errorf("the files hold %v, and the server had %v", d.copy.State, d.export.State.State)
	}
	if want := d.export.State.ContentDigest; want == nil || d.copy.content != *want {
		return "", fmt.Errorf("the files have the content digest %s, and the server had %v", d.copy.content, want)
	}
	return fmt.Sprintf("%d orders as of sequence %d, while writes went on", d.copy.Count, d.export.Sequence), nil
}

func (d *demo) takeExport(ctx context.Context) (err error) {
	d.export, err = d.api.CreateExport(ctx, contract.ExportRequest{CallbackURL: d.callback})
	if err != nil {
		return err
	}
	for order, err := range d.api.ExportRecordsRaw(ctx, d.export.ID) {
		if err != nil {
			return err
		}
		if err := d.copy.add(order); err != nil {
			return err
		}
	}
	d.export, err = d.api.GetExport(ctx, d.export.ID)
	return err
}

func (d *demo) awaitWebhook(ctx context.Context) (string, error) {
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("no webhook with a valid signature arrived: %w", ctx.Err())
	case webhook := <-d.webhooks:
		if webhook.Type != contract.WebhookExportCompleted || webhook.Data.ID != d.export.ID {
			return "", fmt.Errorf("the webhook is not the completion of %s: %s", d.export.ID, webhook.Body)
		}
		return fmt.Sprintf("%s arrived with a valid signature", webhook.Type), nil
	}
}

func (d *demo) followFeed(ctx context.Context) (string, error) {
	counts, sequence := map[contract.EventType]int{}, d.export.Sequence
	for event, err := range d.api.Changes(ctx, client.FeedQuery{Cursor: d.export.FeedCursor}) {
		if err != nil {
			return "", err
		}
		sequence++
		if int64(event.Sequence) != sequence {
			return "", fmt.Errorf("event %d came in place of %d", event.Sequence, sequence)
		}
		if err := d.copy.apply(event.Data); err != nil {
			return "", err
		}
		if d.copy.Digest != event.Digest {
			return "", fmt.Errorf("after event %d the copy's digest is %s, not %s", sequence, d.copy.Digest, event.Digest)
		}
		counts[event.Type]++
	}
	created := counts[contract.EventOrderCreated]
	updated := counts[contract.EventOrderUpdated]
	deleted := counts[contract.EventOrderDeleted]
	if min(created, updated, deleted) == 0 {
		return "", fmt.Errorf("writes made after the snapshot are missing: %v", counts)
	}
	return fmt.Sprintf("since the export, without a gap: %d created, %d changed, %d deleted", created, updated, deleted), nil
}

func (d *demo) compareVersions(ctx context.Context) (string, error) {
	head, err := d.api.OrderDigest(ctx)
	if err != nil {
		return "", err
	}
	if d.copy.State != head.State {
		return "", fmt.Errorf("the copy is %v and the server %v", d.copy.State, head.State)
	}
	return fmt.Sprintf("export + feed %s = server %s", d.copy.Digest, head.Digest), nil
}

// compareContent proves more than compareVersions: the copy has the server's bytes, and not only its versions.
func (d *demo) compareContent(ctx context.Context) (string, error) {
	head, err := d.api.OrderDigest(ctx)
	if err != nil {
		return "", err
	}
	if d.copy.content != head.ContentDigest {
		return "", fmt.Errorf("the copy's content digest is %s, and the server's %s", d.copy.content, head.ContentDigest)
	}
	return fmt.Sprintf("export + feed %s = server %s", d.copy.content, head.ContentDigest), nil
}

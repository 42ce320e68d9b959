package faults

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// erasingTenant is apart from the others, whose checks rely on a version never changing its bytes.
	erasingTenant = "dogwood"
	erasurePause  = time.Second
)

// erasures is the evidence of the erasing tenant.
type erasures struct {
	// completed has the customer of each erasure that ended in this history. Their orders had it as their note too.
	completed []string
	// held has the tenant's versions in MongoDB and its messages in NATS.
	held []record
}

// addEraser adds the erasing tenant and its one producer. The first tenant's evidence carries their results.
func (l *load) addEraser(opts ...client.Option) {
	l.erasing = newTenant(l.t, l.fleet, erasingTenant, opts...)
	l.producers = append(l.producers, &producer{tenant: l.tenants[0], client: "erasures", pause: erasurePause, step: l.eraseCustomer})
}

// eraseCustomer gives a new customer a live order, a deleted one and an export that may still be running, and erases them.
func (l *load) eraseCustomer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, giveUpAfter)
	defer cancel()
	api, customer := l.erasing.api, rand.Text()
	order := contract.Order{
		CustomerID: customer, Note: customer, Currency: "EUR", Items: []contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}},
	}
	batch, err := api.CreateOrders(ctx, []contract.Order{order, order})
	if err != nil {
		return fmt.Errorf("create the orders to erase: %w", err)
	}
	live, deleted := batch.Results[0].ID, batch.Results[1].ID
	if err := api.DeleteOrder(ctx, deleted); err != nil {
		return fmt.Errorf("delete an order to erase: %w", err)
	}
	holder, err := api.CreateExport(ctx, contract.ExportRequest{})
	if err != nil {
		return fmt.Errorf("export the orders to erase: %w", err)
	}
	erasure, err := api.CreateErasure(ctx, contract.ErasureRequest{CustomerID: customer})
	if err != nil {
		return fmt.Errorf("create an erasure: %w", err)
	}
	for now, err := range api.WatchErasure(ctx, erasure.ID) {
		if err != nil {
			return fmt.Errorf("wait for %+v: %w", erasure, err)
		}
		erasure = now
	}
	l.tenants[0].erased.add(customer)

	erased, err := api.GetOrder(ctx, live)
	if err != nil {
		return fmt.Errorf("read an erased order: %w", err)
	}
	if erased.Version != 2 || erased.ErasedAt.IsZero() || erasure.OrderCount != 2 {
		return fmt.Errorf("%s covered %d orders, and left %+v", erasure.ID, erasure.OrderCount, erased)
	}
	for listed, err := range api.Exports(ctx, client.ExportQuery{}) {
		if err != nil {
			return fmt.Errorf("list the exports after an erasure: %w", err)
		}
		// A process whose clock is behind may still list it.
		if listed.ID == holder.ID && len(listed.Parts) > 0 && canDownload(listed.Parts[0].URL) {
			return fmt.Errorf("%s is completed, and %s can still be downloaded", erasure.ID, holder.ID)
		}
	}
	return api.DeleteOrder(ctx, live)
}

func canDownload(url string) bool {
	response, err := (&http.Client{Timeout: natsWait}).Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// collectErasures reads the erasing tenant's versions through the feed, which also checks their seals.
func (l *load) collectErasures(stream []event) erasures {
	l.t.Helper()
	found := erasures{completed: l.tenants[0].erased.all()}
	feed, err := gather(l.erasing.api.Changes(l.t.Context(), client.FeedQuery{Start: client.StartOldest}), eventOf)
	apptest.Must(l.t, err)
	for _, e := range slices.Concat(feed, stream) {
		found.held = append(found.held, e.record)
	}
	return found
}

func (c *checker) nothingErasedIsLeft() {
	for _, r := range c.erasures.held {
		if slices.Contains(c.erasures.completed, r.Note) {
			c.report("%s still has the note of an erased customer", r.version)
		}
	}
}

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

// tenant is one tenant's clients, and what they have seen.
type tenant struct {
	name        string
	api         *client.Client
	callbackURL string
	replicaPath string
	// shared is the id of the order that every writer patches.
	shared string

	failures            notebook[string]
	writes              notebook[record]
	reads               notebook[read]
	exports             notebook[export]
	webhooks            notebook[client.ReceivedWebhook]
	followed, delivered notebook[event]
	// replicated is the sequence that the replica has committed.
	replicated atomic.Int64
}

func newTenant(t *testing.T, f *fleet, name string, opts ...client.Option) *tenant {
	t.Helper()
	n := &tenant{name: name, replicaPath: filepath.Join(t.TempDir(), "replica.db")}
	key, err := apikeys.New(f.DB()).Create(t.Context(), name)
	apptest.Must(t, err)
	n.api, err = client.New(f.door.URL, key, opts...)
	apptest.Must(t, err)
	secret, err := n.api.CallbackSecret(t.Context())
	apptest.Must(t, err)
	handler, err := client.NewWebhookHandler(func(_ context.Context, webhook client.ReceivedWebhook) error {
		n.webhooks.add(webhook)
		return nil
	}, secret)
	apptest.Must(t, err)
	receiver := httptest.NewServer(handler)
	t.Cleanup(receiver.Close)
	n.callbackURL = receiver.URL
	return n
}

// note records a client's failure, unless the client was told to end.
func (n *tenant) note(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		n.failures.add(err.Error())
	}
}

// export takes one export from its request to its files. Some are incremental, and some are cancelled.
func (n *tenant) export(ctx context.Context, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var e export
	request, choice := contract.ExportRequest{CallbackURL: n.callbackURL}, random.IntN(8)
	if previous := n.exports.last(); choice < 2 {
		request.Since, e.since = previous.FeedCursor, previous.Sequence
	}
	written := n.writes.last().version
	accepted, err := n.api.CreateExport(ctx, request)
	if err != nil {
		return fmt.Errorf("create an export: %w", err)
	}
	n.reads.add(read{what: "an export", after: written, sequence: accepted.Sequence})
	if choice == 2 {
		_, err = n.api.CancelExport(ctx, accepted.ID)
		if e.cancelled = err == nil; err != nil && !contract.HasCode(err, contract.CodeInvalidState) {
			return fmt.Errorf("cancel %s: %w", accepted.ID, err)
		}
	}
	if e.Export, err = n.api.WaitExport(ctx, accepted.ID); err == nil {
		e.records, err = gather(n.api.ExportRecordsRaw(ctx, e.ID), recordOf)
	}
	if err != nil && !errors.As(err, new(*client.ExportError)) {
		return fmt.Errorf("fetch %s: %w", accepted.ID, err)
	}
	n.exports.add(e)
	return nil
}

// follow reads the feed as it happens, until ctx ends.
func (n *tenant) follow(ctx context.Context) error {
	for received, err := range n.api.Follow(ctx, client.FeedQuery{}) {
		var e event
		if err == nil {
			e, err = eventOf(received)
		}
		if err != nil {
			return fmt.Errorf("follow the feed: %w", err)
		}
		n.followed.add(e)
	}
	return nil
}

// replicate does what `sync --follow` does, until ctx ends.
func (n *tenant) replicate(ctx context.Context) error {
	target, err := sqlite.Open(ctx, n.replicaPath)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = replica.Sync(ctx, n.api, target, replica.Options{Follow: true, Progress: func(p replica.Progress) {
		n.replicated.Store(p.Run.Sequence)
		// A repair would hide from the final comparison that the replica was once sent something wrong.
		if strings.HasPrefix(p.Note, "repairing") {
			n.failures.add("the replica was " + p.Note)
		}
	}})
	return err
}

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
	fleet       *fleet
	api         *client.Client
	writers     []*writer
	callbackURL string
	replicaPath string
	// shared is the id of the order that every writer patches.
	shared string

	failures, late syncList[string]
	// start is where the present history begins. The four lists after it hold only that history.
	start   snapshot
	writes  syncList[record]
	reads   syncList[read]
	heads   syncList[contract.HeadState]
	exports syncList[export]
	// erased has the customers that the erasing tenant has erased in this history.
	erased syncList[string]
	// earlierExports are those of earlier histories. A restore may bring one back, and its webhook with it.
	earlierExports map[string]bool

	webhooks  syncList[client.ReceivedWebhook]
	pushed    syncList[event]
	delivered syncList[delivery]
	follower  atomic.Pointer[follower]
	// replicated is what the replica has committed.
	replicated atomic.Pointer[replica.Run]
}

// follower is what a reader of the HTTP stream holds: the snapshot that it last loaded, and the events since.
type follower struct {
	cursor string
	loaded []record
	events syncList[event]
}

func newTenant(t *testing.T, f *fleet, name string, opts ...client.Option) *tenant {
	t.Helper()
	n := &tenant{name: name, fleet: f, replicaPath: filepath.Join(t.TempDir(), "replica.db"), earlierExports: map[string]bool{}}
	n.follower.Store(&follower{})
	n.replicated.Store(&replica.Run{})
	key, err := apikeys.New(f.DB()).Create(t.Context(), name, contract.Scopes...)
	apptest.Must(t, err)
	n.api, err = client.New(f.balancer.URL, key, opts...)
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

// noteFailure records a client's failure, unless the client was told to end.
func (n *tenant) noteFailure(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		n.failures.add(err.Error())
	}
}

// errFilesLost excuses an export that was under way when S3 lost its data.
var errFilesLost = errors.New("the export's files were lost")

// export takes one export from its request to its files. Some are incremental, and some are cancelled.
func (n *tenant) export(ctx context.Context, random *rand.Rand) error {
	ctx, cancel := context.WithTimeout(ctx, giveUpAfter)
	defer cancel()
	var e export
	request, choice := contract.ExportRequest{CallbackURL: n.callbackURL}, random.IntN(8)
	if previous := n.exports.last(); choice < 2 {
		request.Since, e.since = previous.FeedCursor, previous.Sequence
	}
	losses := n.fleet.s3Losses.Load()
	written := n.writes.last().version
	accepted, err := n.api.CreateExport(ctx, request)
	if err != nil {
		return fmt.Errorf("create an export: %w", err)
	}
	n.reads.add(read{what: "an export", after: written, sequence: accepted.Sequence})
	if choice == 2 {
		_, err = n.api.CancelExport(ctx, accepted.ID)
		e.cancelled = err == nil
		if err != nil && !contract.HasCode(err, contract.CodeInvalidState) {
			return fmt.Errorf("cancel %s: %w", accepted.ID, err)
		}
	}
	e.Export, err = n.api.WaitExport(ctx, accepted.ID)
	if err != nil && !errors.As(err, new(*client.ExportError)) {
		return fmt.Errorf("wait for %s: %w", accepted.ID, err)
	}
	if err == nil {
		e.records, err = gather(n.api.ExportRecordsRaw(ctx, e.ID), recordOf)
	}
	e.lost = err != nil && (losses%2 == 1 || losses != n.fleet.s3Losses.Load())
	if err != nil && e.Status == contract.ExportCompleted && !e.lost {
		return fmt.Errorf("download %s: %w", e.ID, err)
	}
	n.exports.add(e)
	if e.lost {
		return errFilesLost
	}
	return nil
}

// follow reads the feed as it happens, until ctx ends. After a 410 it reloads, as docs/feed.md says.
func (n *tenant) follow(ctx context.Context) error {
	err := n.followEvents(ctx)
	for contract.HasCode(err, contract.CodeCursorExpired) {
		err = n.reload(ctx)
		if err == nil {
			err = n.followEvents(ctx)
		}
	}
	return err
}

func (n *tenant) followEvents(ctx context.Context) error {
	f := n.follower.Load()
	for received, err := range n.api.Follow(ctx, client.FeedQuery{Cursor: f.cursor}) {
		if err != nil {
			return fmt.Errorf("follow the feed: %w", err)
		}
		e, err := eventOf(received)
		if err != nil {
			return err
		}
		f.events.add(e)
	}
	return nil
}

func (n *tenant) reload(ctx context.Context) error {
	records, cursor, err := n.listOrders(ctx, client.OrderQuery{Snapshot: true})
	if err == nil {
		n.follower.Store(&follower{cursor: cursor, loaded: records})
	}
	return err
}

func (n *tenant) listOrders(ctx context.Context, query client.OrderQuery) (records []record, feedCursor string, _ error) {
	for page, err := range n.api.OrderPagesRaw(ctx, query) {
		if err != nil {
			return nil, "", fmt.Errorf("list the orders: %w", err)
		}
		for _, order := range page.Items {
			r, err := recordOf(order)
			if err != nil {
				return nil, "", err
			}
			records = append(records, r)
		}
		feedCursor = page.FeedCursor
	}
	return records, feedCursor, nil
}

// replicate does what `sync --follow` does, until ctx ends.
func (n *tenant) replicate(ctx context.Context) error {
	target, err := sqlite.Open(ctx, n.replicaPath)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = replica.Sync(ctx, n.api, target, replica.Options{Follow: true, Progress: func(p replica.Progress) {
		n.replicated.Store(&p.Run)
		// A repair would hide from the final comparison that the replica was once sent something wrong.
		if strings.HasPrefix(p.Note, "repairing") {
			n.failures.add("the replica was " + p.Note)
		}
	}})
	return err
}

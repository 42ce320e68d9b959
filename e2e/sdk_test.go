package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func collect[T any](t *testing.T, values iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for value, err := range values {
		apptest.Must(t, err)
		all = append(all, value)
	}
	return all
}

// expect ends the test if a call failed, or its result is not as it should be.
func expect[T any](t *testing.T, result T, err error, right bool) {
	t.Helper()
	if err != nil || !right {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestTheSDKTakesAnOrderThroughItsLife(t *testing.T) {
	t.Parallel()
	ctx, sdk := t.Context(), apptest.Start(t).SDK
	me, err := sdk.Me(ctx)
	expect(t, me, err, me.Tenant == "shop" && me.ServerID != "")

	draft := contract.Order{
		ExternalID: "a/1 &", CustomerID: "c", Currency: "GBP", Items: []contract.Item{{SKU: "A", Quantity: 2, UnitPrice: "2.55"}},
	}
	order, err := sdk.CreateOrder(ctx, draft, client.IdempotencyKey("once"))
	expect(t, order, err, order.Total == "5.10")
	var replayed bool
	again, err := sdk.CreateOrder(ctx, draft, client.IdempotencyKey("once"), client.Replayed(&replayed))
	expect(t, again, err, again.ID == order.ID && replayed)
	_, err = sdk.CreateOrder(ctx, draft)
	refusal, _ := errors.AsType[*client.Error](err)
	expect(t, err, nil, refusal != nil && refusal.Status == http.StatusConflict && refusal.ExistingID == order.ID && refusal.TraceID != "")

	order.Items = append(order.Items, contract.Item{SKU: "B", Quantity: 1, UnitPrice: "1"})
	order, err = sdk.ReplaceOrder(ctx, order.ID, order)
	expect(t, order, err, order.Total == "6.10")
	patch := client.OrderPatch{
		Note: client.Set("ring"), CustomerID: client.Unset[string](),
		Metadata: client.Set(client.MetadataPatch{"a": client.Set("1")}),
	}
	_, err = sdk.PatchOrder(ctx, order.ID, patch, client.IfMatch(1))
	expect(t, err, nil, contract.HasCode(err, contract.CodeVersionMismatch))
	order, err = sdk.PatchOrder(ctx, order.ID, patch, client.IfMatch(2))
	expect(t, order, err, order.Note == "ring" && order.CustomerID == "")
	order, err = sdk.TransitionOrder(ctx, order.ID, contract.Payment, map[string]string{"b": "2"})
	expect(t, order, err, order.Status == contract.StatusPaid && len(order.Metadata) == 2)

	read, err := sdk.GetOrder(ctx, order.ID)
	expect(t, read, err, read.Version == 4)
	raw, err := sdk.GetOrderRaw(ctx, order.ID)
	apptest.Must(t, err)
	page, err := sdk.ListOrdersRaw(ctx, client.OrderQuery{ExternalID: draft.ExternalID})
	expect(t, page, err, len(page.Items) == 1 && bytes.Equal(page.Items[0], raw))
	items := collect(t, sdk.OrderItems(ctx, order.ID, client.Paging{Limit: 1}))
	expect(t, items, nil, reflect.DeepEqual(items, order.Items))
	versions := collect(t, sdk.OrderVersions(ctx, order.ID, client.Paging{Limit: 3}))
	expect(t, versions, nil, len(versions) == 4)

	apptest.Must(t, sdk.DeleteOrder(ctx, order.ID))
	_, err = sdk.GetOrder(ctx, order.ID)
	expect(t, err, nil, contract.HasCode(err, contract.CodeNotFound))
	changed := collect(t, sdk.Orders(ctx, client.OrderQuery{UpdatedSince: order.UpdatedAt.String()}))
	expect(t, changed, nil, len(changed) == 1 && changed[0].Deleted)
}

func TestTheSDKCreatesBatchesAndWalksLists(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), apptest.Start(t)
	ids := c.Seed(25)
	batch, err := c.SDK.CreateOrdersRaw(ctx, [][]byte{[]byte(`{"currency":`), []byte(apptest.OrderJSON())})
	expect(t, batch, err, len(batch.Results) == 2 && batch.Results[0].Error != nil && batch.Results[1].ID != "")

	pages := collect(t, c.SDK.OrderPagesRaw(ctx, client.OrderQuery{Snapshot: true, Paging: client.Paging{Limit: 10, Count: true}}))
	head, err := c.SDK.OrderDigest(ctx)
	expect(t, head, err, len(pages) == 3 && *pages[0].Page.TotalCount == 26 && head.Count == 26 && pages[2].FeedCursor == head.FeedCursor)
	last, err := c.SDK.ListOrders(ctx, client.OrderQuery{Page: 3, Paging: client.Paging{Limit: 10}})
	expect(t, last, err, len(last.Items) == 6)
	some := collect(t, c.SDK.Orders(ctx, client.OrderQuery{
		IDs: ids[:5], Statuses: contract.Statuses, Fields: []string{"total"}, Sort: "-createdAt",
		FromDate: "2000-01-01", IncludeDeleted: new(false),
		Paging: client.Paging{Limit: 2},
	}))
	expect(t, some, nil, len(some) == 5 && some[0].Total != "" && some[0].Currency == "")
}

func TestTheSDKReadsAndFollowsTheFeed(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	c := apptest.Start(t)
	c.Seed(5)
	first, err := c.SDK.ListChanges(ctx, client.FeedQuery{Start: client.StartOldest, Limit: 2, Wait: time.Second})
	expect(t, first, err, len(first.Events) == 2 && first.HasMore)
	rest := collect(t, c.SDK.Changes(ctx, client.FeedQuery{Cursor: first.Cursor, Limit: 2}))
	expect(t, rest, nil, len(rest) == 3 && rest[2].Digest == c.Head().Digest)
	bounded := collect(t, c.SDK.Follow(ctx, client.FeedQuery{Until: first.Cursor}))
	expect(t, bounded, nil, len(bounded) == 2)

	// Each event causes the next, so all but the first come over the live stream.
	want := contract.Sequence(5)
	for event, err := range c.SDK.Follow(ctx, client.FeedQuery{Cursor: rest[1].Cursor}) {
		expect(t, event, err, event.Sequence == want)
		want++
		if want > 8 {
			return
		}
		c.Create()
	}
	t.Fatal("the follower ended")
}

func TestTheSDKRunsReadsAndRemovesAnExport(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 100
	c := d.Serve(app.All).Caller("shop")
	c.Seed(250)
	for _, compression := range []contract.Compression{"", contract.CompressionZstd, contract.CompressionNone} {
		export, err := c.SDK.CreateExport(ctx, contract.ExportRequest{Compression: compression})
		apptest.Must(t, err)
		var state contract.State
		for _, order := range collect(t, c.SDK.ExportRecords(ctx, export.ID)) {
			state = contract.State{Count: state.Count + 1, Digest: state.Digest + contract.OrderDigest(order.ID, order.Version)}
		}
		expect(t, state, nil, state == c.Head().State)
	}
	exports := collect(t, c.SDK.Exports(ctx, client.ExportQuery{Status: contract.ExportCompleted, Paging: client.Paging{Limit: 2}}))
	expect(t, exports, nil, len(exports) == 3)
	id := exports[0].ID

	var order contract.Order
	line := collect(t, c.SDK.ExportRecordsRaw(ctx, id))[0]
	apptest.Must(t, json.Unmarshal(line, &order))
	raw, err := c.SDK.GetOrderRaw(ctx, order.ID)
	expect(t, string(line), err, bytes.Equal(line, raw))

	_, err = c.SDK.CancelExport(ctx, id)
	expect(t, err, nil, contract.HasCode(err, contract.CodeInvalidState))
	apptest.Must(t, c.SDK.DeleteExport(ctx, id))
	_, err = c.SDK.WaitExport(ctx, id)
	expect(t, err, nil, contract.HasCode(err, contract.CodeNotFound))
}

// expiringStore cuts the first download short, and holds the second back until the store refuses its link.
type expiringStore struct {
	// requests has the Range and the status of each request for a part.
	requests []string
}

const cutAfter = 1000

func (s *expiringStore) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if strings.HasPrefix(r.URL.Path, "/v1/") || strings.HasSuffix(r.URL.Path, client.ManifestFile) {
		return response, err
	}
	for len(s.requests) == 1 && err == nil && response.StatusCode == http.StatusPartialContent {
		response.Body.Close()
		time.Sleep(200 * time.Millisecond)
		response, err = http.DefaultTransport.RoundTrip(r)
	}
	if err != nil || len(s.requests) == 0 && response.StatusCode != http.StatusOK { // a slow machine may miss even the first link
		return response, err
	}
	s.requests = append(s.requests, fmt.Sprint(r.Header.Get("Range"), ":", response.StatusCode))
	if len(s.requests) == 1 {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.MultiReader(io.LimitReader(response.Body, cutAfter), iotest.ErrReader(io.ErrUnexpectedEOF)), response.Body}
	}
	return response, nil
}

func TestADownloadWhoseLinkExpiresMidwayRenewsItAndResumes(t *testing.T) {
	t.Parallel()
	ctx, d := t.Context(), apptest.NewDeployment(t)
	d.Config.Export.LinkLifetime = 4 * time.Second
	c := d.Serve(app.All).Caller("shop")
	c.Seed(200)
	export, err := c.SDK.CreateExport(ctx, contract.ExportRequest{})
	apptest.Must(t, err)

	store, dir := &expiringStore{}, t.TempDir()
	downloader := c.SDK.With(client.WithHTTPClient(&http.Client{Transport: store}))
	export, err = downloader.DownloadExport(ctx, export.ID, dir, client.DownloadOptions{})
	expect(t, store.requests, err, slices.Equal(store.requests, []string{":200", "bytes=1000-:403", "bytes=1000-:206"}))

	var manifest contract.Manifest
	text, err := os.ReadFile(filepath.Join(dir, client.ManifestFile))
	apptest.Must(t, errors.Join(err, json.Unmarshal(text, &manifest)))
	saved, err := os.ReadFile(filepath.Join(dir, manifest.Parts[0].File))
	expect(t, manifest, err, fmt.Sprintf("%x", sha256.Sum256(saved)) == manifest.Parts[0].SHA256)
	id, complete, err := client.FolderExport(dir)
	expect(t, id, err, id == export.ID && complete)
}

func TestSDKNeverTakesAnEmptyListForAllOrders(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Create()
	for _, query := range []client.OrderQuery{
		{IDs: []string{}}, {IDs: []string{""}}, {IDs: []string{"", " "}},
		{Statuses: []contract.Status{}}, {Statuses: []contract.Status{""}}, {Statuses: []contract.Status{"", ""}},
	} {
		if page, err := c.SDK.ListOrders(t.Context(), query); !contract.HasCode(err, contract.CodeInvalidParameter) {
			t.Errorf("ids %q, statuses %q: %d orders, %v", query.IDs, query.Statuses, len(page.Items), err)
		}
	}
}

package export_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(c *apptest.Caller, body string) contract.Export {
	return apptest.Decode[contract.Export](c.Do(http.MethodPost, "/v1/exports", body).Want(http.StatusAccepted))
}

func get(c *apptest.Caller, id string) contract.Export {
	return apptest.Decode[contract.Export](c.Get("/v1/exports/" + id).Want(http.StatusOK))
}

// await returns the export once it has ended with the status.
func await(t *testing.T, c *apptest.Caller, id string, status contract.ExportStatus) contract.Export {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	export, err := c.SDK.WaitExport(ctx, id)
	if export.Status != status {
		t.Fatalf("the export is %s, want %s: %v", export.Status, status, err)
	}
	return export
}

func run(t *testing.T, c *apptest.Caller, body string) contract.Export {
	t.Helper()
	return await(t, c, start(c, body).ID, contract.ExportCompleted)
}

func fetch(t *testing.T, url string, headers ...string) (http.Response, []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	apptest.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	apptest.Must(t, err)
	return *response, body
}

// download checks a part's size and hash, and undoes any compression around it.
func download(t *testing.T, export contract.Export, part contract.ExportPart) []byte {
	t.Helper()
	_, data := fetch(t, part.URL)
	if hash := fmt.Sprintf("%x", sha256.Sum256(data)); hash != part.SHA256 || int64(len(data)) != part.Bytes {
		t.Fatalf("got %d bytes with hash %s for %+v", len(data), hash, part)
	}
	var plain io.Reader
	var err error
	switch {
	case export.Request.Format == contract.FormatParquet || export.Request.Compression == contract.CompressionNone:
		return data
	case export.Request.Compression == contract.CompressionZstd:
		plain, err = zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1))
	default:
		plain, err = gzip.NewReader(bytes.NewReader(data))
	}
	apptest.Must(t, err)
	data, err = io.ReadAll(plain)
	apptest.Must(t, err)
	return data
}

// records is the JSON of orders or tombstones, by id.
type records map[string]string

func parse[Value any](t *testing.T, data []byte) (value Value) {
	t.Helper()
	apptest.Must(t, json.Unmarshal(data, &value))
	return value
}

// contents reads a completed JSON Lines export, and checks it against its own counts, digest and manifest.
func contents(t *testing.T, export contract.Export) (orders, deletions records) {
	t.Helper()
	checkManifest(t, export)
	byKind := map[contract.PartKind]records{contract.PartOrders: {}, contract.PartDeletions: {}}
	var digest contract.Digest
	for _, part := range export.Parts {
		found, count := byKind[part.Kind], int64(0)
		for line := range bytes.Lines(download(t, export, part)) {
			order := parse[contract.Order](t, line)
			if found[order.ID] != "" || order.Deleted != (part.Kind == contract.PartDeletions) {
				t.Fatalf("%s repeats or does not belong in %s", line, part.File)
			}
			found[order.ID], count = string(bytes.TrimSuffix(line, []byte("\n"))), count+1
			if !order.Deleted {
				digest += contract.OrderDigest(order.ID, order.Version)
			}
		}
		if count != part.Records || count == 0 && export.Request.Since == "" {
			t.Fatalf("%s has %d records and claims %d", part.File, count, part.Records)
		}
	}
	orders, deletions = byKind[contract.PartOrders], byKind[contract.PartDeletions]
	if int64(len(orders)) != *export.RecordCount || int64(len(deletions)) != *export.DeletedCount || digest != *export.Digest {
		t.Fatalf("the files have %d orders, %d deletions and digest %s; the export says %d, %d and %s",
			len(orders), len(deletions), digest, *export.RecordCount, *export.DeletedCount, *export.Digest)
	}
	return orders, deletions
}

func checkManifest(t *testing.T, export contract.Export) contract.Manifest {
	t.Helper()
	_, data := fetch(t, *export.ManifestURL)
	manifest := parse[contract.Manifest](t, data)
	if manifest.FormatVersion != 1 || manifest.ExportID != export.ID || manifest.FeedCursor != export.FeedCursor ||
		!reflect.DeepEqual(manifest.State, export.State) ||
		manifest.RecordCount != *export.RecordCount || manifest.DeletedCount != *export.DeletedCount ||
		manifest.Digest != *export.Digest ||
		manifest.Parts == nil || len(manifest.Parts) != len(export.Parts) {
		t.Fatalf("the manifest %s differs from %+v", data, export)
	}
	for i, part := range export.Parts {
		want := contract.ManifestPart{Index: i, Kind: part.Kind, File: part.File, Key: manifest.Parts[i].Key,
			Records: part.Records, Bytes: part.Bytes, SHA256: part.SHA256}
		if manifest.Parts[i] != want || part.Index != i {
			t.Fatalf("the manifest has %+v for %+v", manifest.Parts[i], part)
		}
	}
	return manifest
}

// listed walks the order list.
func listed(t *testing.T, c *apptest.Caller, query string) records {
	t.Helper()
	found := records{}
	for cursor := new(""); cursor != nil; {
		_, body := fetch(t, c.URL+"/v1/orders?limit=1000&cursor="+*cursor+query, "Authorization", "Bearer "+c.Key)
		page := parse[contract.Page[json.RawMessage]](t, body)
		if page.Items == nil {
			t.Fatalf("listing %s: %s", query, body)
		}
		for _, item := range page.Items {
			found[parse[contract.Order](t, item).ID] = string(item)
		}
		cursor = page.Page.NextCursor
	}
	return found
}

func wantRecords(t *testing.T, got, want records) {
	t.Helper()
	for id, record := range want {
		if got[id] != record {
			t.Fatalf("got %q, want %q", got[id], record)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d records, want %d", len(got), len(want))
	}
}

// wantOrders checks that a completed export holds exactly these orders, byte for byte.
func wantOrders(t *testing.T, export contract.Export, want records) {
	t.Helper()
	orders, deletions := contents(t, export)
	wantRecords(t, orders, want)
	wantRecords(t, deletions, nil)
}

func remove(c *apptest.Caller, orderID string) {
	c.Do(http.MethodDelete, "/v1/orders/"+orderID, "").Want(http.StatusNoContent)
}

func annotate(c *apptest.Caller, orderID, note string) {
	c.Do(http.MethodPatch, "/v1/orders/"+orderID, fmt.Sprintf(`{"note":%q}`, note)).Want(http.StatusOK)
}

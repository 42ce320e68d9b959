package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// stalledExport runs `export --out out` on 50 orders in several parts, and interrupts it once a part is saved. Until it
// returns, the object store answers only its first request of the method.
func stalledExport(t *testing.T, method string, meanwhile func(sh shell, api *apptest.Caller, id string)) (shell, *apptest.Caller, string) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	store, err := url.Parse(d.Config.S3.Endpoint)
	apptest.Must(t, err)
	var armed atomic.Bool
	var requests atomic.Int64
	released, forward := make(chan struct{}), httputil.NewSingleHostReverseProxy(store)
	defer close(released)
	gate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if armed.Load() && r.Method == method && requests.Add(1) > 1 {
			<-released
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(gate.Close)
	d.Config.S3.Endpoint, d.Config.S3.PublicEndpoint = gate.URL, gate.URL
	d.Config.Export.PartOrders = 10
	api := d.Serve(app.All).Caller("shop")
	api.Seed(50)
	armed.Store(true)

	sh := newShell(t, "ORDERFEED_URL="+api.URL, "ORDERFEED_API_KEY="+api.Key)
	export := sh.start("export", "--out", "out")
	teststack.Eventually(t, "a part is saved", func() bool {
		parts, _ := filepath.Glob(sh.path("out/*.gz"))
		return len(parts) > 0
	})
	id, _, err := client.FolderExport(sh.path("out"))
	apptest.Must(t, err)
	meanwhile(sh, api, id)
	_ = export.Process.Signal(os.Interrupt) // It may have ended.
	export.await()
	equal(t, "it succeeded", export.ProcessState.Success(), false)
	return sh, api, id
}

func exported(p *program) exportResult { return parseLines[exportResult](p.t, p.stdout.String())[0] }

func TestAnInterruptedExportResumesAndItsFolderImports(t *testing.T) {
	sh, api, id := stalledExport(t, http.MethodGet, func(sh shell, _ *apptest.Caller, _ string) {
		sh.start("export", "--out", "out").exits(exitFailed, "another export is being saved")
	})
	snapshot := api.Head()
	api.Create()
	sh.start("import", "out").exits(exitFailed, "not that of a finished export")
	sh.start("export", "--out", "out", "--status", "paid").exits(exitFailed, "other options", id)
	result := exported(sh.start("export", "--out", "out", "--format", "JSONL").exits(0, "Resuming"))
	equal(t, "the export", result.ID, id)
	equal(t, "the digest", *result.Digest, snapshot.Digest)

	sh.start("export", "--out", "out").exits(exitFailed, "already holds a finished export")
	apptest.Must(t, os.Remove(sh.path("out/orders-00000.jsonl.gz")))
	sh.run("export", "--out", "out", "--id", id)
	imported(sh.with("ORDERFEED_API_KEY="+api.Server.Caller("other").Key).start("import", "out").exits(0), 50, 0, 0)

	equal(t, "changed since", exported(sh.start("export", "--out", "delta", "--since", result.FeedCursor).exits(0)).RecordCount, 1)
	sh.start("export", "--out", "delta", "--since", result.FeedCursor).exits(0, "already holds this snapshot")
	sh.start("import", "delta").exits(exitFailed, "an export of changes")
}

func TestAnExportStartsOverAfterACancellationAndKeepsOtherFiles(t *testing.T) {
	sh, _, id := stalledExport(t, http.MethodPut, func(_ shell, api *apptest.Caller, id string) {
		_, err := api.SDK.CancelExport(t.Context(), id)
		apptest.Must(t, err)
	})
	own := []string{"notes.txt", "orders-00000.jsonl.gz.bak"}
	for _, name := range own {
		sh.write("out/"+name, "mine")
	}
	result := exported(sh.start("export", "--out", "out", "--compression", "zstd").exits(0, id+" ended as CANCELLED; starting over"))
	equal(t, "orders", result.RecordCount, 50)
	others := slices.DeleteFunc(filesIn(t, sh.path("out")), func(name string) bool { return strings.HasSuffix(name, ".zst") })
	equal(t, "the other files", strings.Join(others, " "), client.ManifestFile+" "+strings.Join(own, " "))
}

func TestAnExportStartsOverAfterExpiry(t *testing.T) {
	sh, api, id := stalledExport(t, http.MethodGet, func(shell, *apptest.Caller, string) {})
	_, err := api.SDK.WaitExport(t.Context(), id)
	apptest.Must(t, err)
	_, err = api.DB().Collection("exports").UpdateByID(t.Context(), id, bson.M{"$set": bson.M{"expiresAt": time.Now()}})
	apptest.Must(t, err)
	result := exported(sh.start("export", "--out", "out", "--format", "csv").exits(0, "has expired; starting over"))
	equal(t, "orders", result.RecordCount, 50)
	stale, _ := filepath.Glob(sh.path("out/*.jsonl*"))
	equal(t, "the expired export's files", len(stale), 0)
}

func TestExportOptionsReachTheServer(t *testing.T) {
	sh, api := connected(t)
	sh.start("export", "--out", "out", "--format", "xml").exits(exitFailed, `format: "xml"`)
	equal(t, "files after a refusal", len(filesIn(t, sh.dir)), 0)
	api.Create(`"customerId":"c1"`)
	cursor := api.Head().FeedCursor
	api.Create(`"customerId":"c1"`)
	sh.run("export", "-o", "out", "--compression", "none", "--fields", "total", "--customer-id", "c1", "--status", "pending",
		"--from-date", "2020-01-01", "--to-date", "2999-01-01", "--as-of", cursor, "--timeout", "90s")
	file, err := os.Open(sh.path("out/" + client.ManifestFile))
	apptest.Must(t, err)
	defer file.Close()
	var manifest contract.Manifest
	apptest.Must(t, json.NewDecoder(file).Decode(&manifest))
	equal(t, "the filter", manifest.Request.Filter,
		contract.ExportFilter{Status: "PENDING", CustomerID: "c1", FromDate: "2020-01-01", ToDate: "2999-01-01"})
	equal(t, "the timeout", manifest.Request.TimeoutSeconds, 90)
	part, err := os.ReadFile(sh.path("out/orders-00000.jsonl"))
	apptest.Must(t, err)
	equal(t, "the part", string(part), sh.run("orders", "list", "--limit", "1", "--fields", "total"))
}

func TestAnExportStartsOverAfterAFeedReset(t *testing.T) {
	sh, api, _ := stalledExport(t, http.MethodGet, func(shell, *apptest.Caller, string) {})
	sh.run("feed", "reset", "--mongo-uri", api.Config.MongoURI)
	equal(t, "the cursor", exported(sh.start("export", "--out", "out").exits(0, "starting over")).FeedCursor, api.Head().FeedCursor)
}

func TestAFinishedFolderIsPrivateAndTakesNoOtherCallback(t *testing.T) {
	sh, _ := connected(t)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	sh.run("export", "--out", "plain")
	sh.start("export", "--out", "plain", "--callback-url", receiver.URL).exits(exitFailed, "other options")
	info, err := os.Stat(sh.path("plain"))
	apptest.Must(t, err)
	equal(t, "the folder's mode", info.Mode().Perm(), 0o700)

	withSecrets := strings.Replace(receiver.URL, "//", "//user:password@", 1) + "/hook?token=1"
	sh.run("export", "--out", "called", "--callback-url", withSecrets)
	for _, same := range []string{withSecrets, receiver.URL + "/hook"} {
		sh.start("export", "--out", "called", "--callback-url", same).exits(0, "already holds this snapshot")
	}
	otherScheme := strings.Replace(receiver.URL, "http:", "https:", 1)
	sh.start("export", "--out", "called", "--callback-url", otherScheme).exits(exitFailed, "other options")
}

func emptyBucket(t *testing.T, api *apptest.Caller) {
	t.Helper()
	bucket, err := objectstore.Open(t.Context(), api.Config.S3)
	apptest.Must(t, err)
	keys, err := bucket.List(t.Context(), "")
	apptest.Must(t, err)
	apptest.Must(t, bucket.Delete(t.Context(), keys))
}

func TestAnExportStartsOverWhenTheBucketHasLostItsFiles(t *testing.T) {
	sh, api, id := stalledExport(t, http.MethodGet, func(shell, *apptest.Caller, string) {})
	_, err := api.SDK.WaitExport(t.Context(), id)
	apptest.Must(t, err)
	emptyBucket(t, api)
	sh.start("export", "--out", "out", "--id", id).exits(exitFailed, "has lost")
	result := exported(sh.start("export", "--out", "out").exits(0, "starting over"))
	equal(t, "orders", result.RecordCount, 50)

	emptyBucket(t, api)
	equal(t, "the finished export", exported(sh.start("export", "--out", "out").exits(0, "already holds")).ID, result.ID)
}

func TestExportAndSyncNameAnOrderThatWasChangedInTheDatabase(t *testing.T) {
	sh, api := connected(t)
	id := api.Create(`"note":"true"`).ID
	_, err := api.DB().Collection("orders").UpdateMany(t.Context(), bson.M{}, bson.M{"$set": bson.M{"note": "false"}})
	apptest.Must(t, err)
	sh.start("export", "--out", "out").exits(exitFailed, string(contract.CodeDigestMismatch), id)
	sh.start("sync", "sqlite:orders.db", "--verify").exits(exitFailed, string(contract.CodeDigestMismatch), id)
}

func TestAURLIsNeverTakenForALocalPath(t *testing.T) {
	sh, _ := connected(t)
	for _, path := range []string{"s3://bucket/nightly", "S3:bucket", "gs:/bucket", "git+ssh://127.0.0.1/x", "file:out", "s3://b/a.csv"} {
		sh.start("export", "--out="+path).exits(exitUsage, "local folder")
		sh.start("sync", "sqlite:"+path).exits(exitUsage, "local file")
	}
	for _, target := range []string{"sqlite://" + sh.path("orders.db"), "sqlite::memory:", "sqlite:-"} {
		sh.start("sync", target).exits(exitUsage, "local file")
	}
	sh.start("sync", "s3://bucket/orders.db").exits(exitUsage, "sqlite:PATH")
	sh.start("import", "s3://bucket/orders.jsonl").exits(exitUsage, "local files")
	sh.start("dev", "--dir", "s3://bucket", "--listen", "127.0.0.1:0").exits(exitUsage, "local folder")
	equal(t, "files made", len(filesIn(t, sh.dir)), 0)
	sh.run("export", "--out", "backup-10:30")
}

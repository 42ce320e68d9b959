package delta

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// keepADay leaves every replaced file in place. The zero Options delete them at once.
var keepADay = Options{Retain: 24 * time.Hour}

// lake is a tenant whose exports have several parts, and a place for its table.
type lake struct {
	*apptest.Caller
	t       *testing.T
	storage Storage
	// uri names the table for other engines.
	uri string
}

func inFolder(t *testing.T) lake {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 40
	folder := t.TempDir() + "/my orders"
	return lake{Caller: d.Serve(app.All).Caller("shop"), t: t, storage: Folder(folder), uri: folder}
}

func inBucket(t *testing.T) lake {
	l := inFolder(t)
	bucket := teststack.Bucket(t)
	// All tests share one S3 server, so they set the same values.
	for _, setting := range teststack.AWSVariables(bucket) {
		name, value, _ := strings.Cut(setting, "=")
		apptest.Must(t, os.Setenv(name, value))
	}
	var err error
	l.storage, err = OpenBucket(t.Context(), bucket.Bucket, "lake/orders")
	apptest.Must(t, err)
	l.uri = l.storage.String()
	return l
}

func inBoth(t *testing.T, test func(*testing.T, lake)) {
	t.Parallel()
	t.Run("folder", func(t *testing.T) { test(t, inFolder(t)) })
	t.Run("bucket", func(t *testing.T) { test(t, inBucket(t)) })
}

func (l lake) sync(options Options) Run {
	l.t.Helper()
	run, err := Sync(l.t.Context(), l.SDK, l.storage, options)
	apptest.Must(l.t, err)
	return run
}

func (l lake) refuses(text string) {
	l.t.Helper()
	if _, err := Sync(l.t.Context(), l.SDK, l.storage, Options{}); err == nil || !strings.Contains(err.Error(), text) {
		l.t.Fatalf("got %v, want an error with %q", err, text)
	}
}

func (l lake) table() *table {
	l.t.Helper()
	t, err := readTable(l.t.Context(), l.storage)
	apptest.Must(l.t, err)
	return t
}

func (l lake) read(path string) []byte {
	l.t.Helper()
	data, err := l.storage.Read(l.t.Context(), path)
	apptest.Must(l.t, err)
	return data
}

func (l lake) write(path string, data []byte) {
	l.t.Helper()
	apptest.Must(l.t, l.storage.Write(l.t.Context(), path, data))
}

// commit writes the next version as another engine would.
func (l lake) commit(actions ...action) {
	l.t.Helper()
	l.write(commitPath(l.table().version+1), encodeCommit(actions))
}

// rows sums up the rows that a reader gets.
func (l lake) rows() (sum contract.State) {
	l.t.Helper()
	for path := range l.table().live {
		state, err := stateOf(l.read(path))
		apptest.Must(l.t, err)
		sum.Count += state.Count
		sum.Digest += state.Digest
	}
	return sum
}

// dataFiles names the files beside the log.
func (l lake) dataFiles() (names []string) {
	for _, file := range l.table().dataFiles {
		if !strings.HasSuffix(file.Name, "/") {
			names = append(names, file.Name)
		}
	}
	return names
}

// wantCurrentAndTidy checks that the table equals the server, and that nothing else is left in it or on the server.
func (l lake) wantCurrentAndTidy() {
	l.t.Helper()
	t := l.table()
	equal(l.t, "the rows", l.rows(), l.Head().State)
	equal(l.t, fmt.Sprint("the data files ", l.dataFiles()), len(l.dataFiles()), len(t.live))
	equal(l.t, "work files", len(t.workFiles), 1)
	var exports []string
	for export, err := range l.SDK.Exports(l.t.Context(), client.ExportQuery{}) {
		apptest.Must(l.t, err)
		exports = append(exports, export.ID)
	}
	if !slices.Equal(exports, []string{t.held.ExportID}) {
		l.t.Fatalf("the server has the exports %v, want only %s", exports, t.held.ExportID)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

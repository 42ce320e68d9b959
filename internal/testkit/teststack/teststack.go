// Package teststack gives tests real MongoDB, NATS and S3 servers, started by the code behind `orderfeed dev`.
//
// A test binary shares one MongoDB and one S3 server, each started on first use, and every test gets a database or
// bucket of its own, so tests may run in parallel. A test that cannot have its server fails.
package teststack

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// waitLimit is how long a test waits for what should take a moment, so that a loaded computer does not fail it.
const waitLimit = time.Minute

var (
	// root holds the shared servers' folders. Main sets it.
	root string

	mu       sync.Mutex
	cleanups []func()
)

// Main runs a package's tests, then ends the shared servers and removes their data. Call it from TestMain.
func Main(m *testing.M) {
	lock, err := makeRoot()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer lock.Close()
	defer os.RemoveAll(root)
	m.Run() // The test binary exits with its result once TestMain returns.
	mu.Lock()
	defer mu.Unlock()
	for _, cleanup := range cleanups {
		cleanup()
	}
}

// makeRoot creates and locks root. It first removes the roots of test binaries that crashed, as MongoDB's journal
// makes each of them large.
func makeRoot() (lock *flock.Flock, err error) {
	const pattern = "orderfeed-teststack-*"
	others, _ := filepath.Glob(filepath.Join(os.TempDir(), pattern, "in-use"))
	for _, other := range others {
		// A young lock may be about to be taken.
		if info, err := os.Stat(other); err != nil || time.Since(info.ModTime()) < waitLimit {
			continue
		}
		lock := flock.New(other)
		if abandoned, _ := lock.TryLock(); abandoned {
			os.RemoveAll(filepath.Dir(other))
			lock.Close()
		}
	}
	root, err = os.MkdirTemp("", pattern)
	if err != nil {
		return nil, err
	}
	lock = flock.New(filepath.Join(root, "in-use"))
	return lock, lock.Lock()
}

func atExit(cleanup func()) {
	mu.Lock()
	defer mu.Unlock()
	cleanups = append(cleanups, cleanup)
}

var sharedMongo = sync.OnceValues(func() (*localstack.Mongo, error) {
	// Dropping a test's database waits for any transaction that a killed or cut-off server left open.
	config := mongoConfig(filepath.Join(root, "mongodb"), "transactionLifetimeLimitSeconds=10")
	server, err := localstack.StartMongo(context.Background(), config)
	if err == nil {
		atExit(server.Kill)
	}
	return server, err
})

var sharedS3 = sync.OnceValues(func() (*localstack.S3, error) {
	server, err := localstack.StartS3(context.Background(), localstack.S3Config{Dir: filepath.Join(root, "s3")})
	if err == nil {
		atExit(server.Kill)
	}
	return server, err
})

func shared[Server any](t testing.TB, start func() (Server, error)) Server {
	t.Helper()
	if root == "" {
		t.Fatal("this package needs: func TestMain(m *testing.M) { teststack.Main(m) }")
	}
	server, err := start()
	check(t, err)
	return server
}

func mongoConfig(dir string, parameters ...string) localstack.MongoConfig {
	return localstack.MongoConfig{
		Dir:        dir,
		Parameters: append([]string{"enableTestCommands=1"}, parameters...),
		CacheGB:    0.5,
		Progress:   os.Stderr,
	}
}

// MongoURI names a new database on the shared MongoDB, dropped when the test ends. The server takes failpoints; they
// hit every test of the binary unless they are limited to a namespace or an appName.
func MongoURI(t testing.TB) string {
	t.Helper()
	database := randomName()
	uri := shared(t, sharedMongo).DatabaseURI(database)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
		defer cancel()
		client, err := mongo.Connect(options.Client().ApplyURI(uri))
		check(t, err)
		defer func() { check(t, client.Disconnect(ctx)) }()
		check(t, client.Database(database).Drop(ctx))
	})
	return uri
}

// Bucket returns a new, empty bucket on the shared S3 server.
func Bucket(t testing.TB) objectstore.Config {
	t.Helper()
	cfg, err := shared(t, sharedS3).Bucket(t.Context(), randomName())
	check(t, err)
	return cfg
}

// NATS starts a server for this test alone, as the stream's name is fixed. The test may Stop, Wipe and Start it.
func NATS(t testing.TB) *localstack.NATS {
	t.Helper()
	server, err := localstack.StartNATS(t.Context(), localstack.NATSConfig{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { check(t, server.Stop()) })
	return server
}

// OwnMongo starts a MongoDB for a test that stops, kills or pauses it, or needs server parameters (name=value).
func OwnMongo(t testing.TB, parameters ...string) *localstack.Mongo {
	t.Helper()
	server, err := localstack.StartMongo(t.Context(), mongoConfig(t.TempDir(), parameters...))
	check(t, err)
	t.Cleanup(server.Kill)
	return server
}

// OwnS3 starts an S3 server for a test that stops, kills or pauses it, and returns it with an empty bucket.
func OwnS3(t testing.TB) (*localstack.S3, objectstore.Config) {
	t.Helper()
	server, err := localstack.StartS3(t.Context(), localstack.S3Config{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(server.Kill)
	cfg, err := server.Bucket(t.Context(), randomName())
	check(t, err)
	return server, cfg
}

// Eventually waits until holds returns true, and fails the test if that takes more than a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitLimit)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s in vain for: %s", waitLimit, what)
		}
		time.Sleep(pause)
	}
}

func randomName() string { return "test-" + strings.ToLower(rand.Text()[:12]) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

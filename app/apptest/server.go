// Package apptest runs the real services on real stores for tests, inside the test's process or as processes that can
// be killed and frozen. Every HTTP exchange made through it is checked against the OpenAPI description.
package apptest

import (
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net"
	"sync"
	"testing"

	"github.com/alecthomas/kong"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// Deployment is one test's own database, bucket and NATS server, on which it can run any number of servers.
type Deployment struct {
	// Config is what the next server starts with.
	Config app.Config
	NATS   *localstack.NATS
	// Log is where the next server inside this process logs. It starts as the test's output.
	Log io.Writer

	t  testing.TB
	db *mongo.Database
}

// NewDeployment prepares the stores and starts no server.
func NewDeployment(t testing.TB) *Deployment {
	t.Helper()
	nats := teststack.NATS(t)
	d := DeployOn(t, teststack.MongoURI(t), nats.URL, teststack.Bucket(t))
	d.NATS = nats
	return d
}

// DeployOn is NewDeployment on stores that the test started itself. It leaves NATS unset.
func DeployOn(t testing.TB, mongoURI, natsURL string, bucket objectstore.Config) *Deployment {
	t.Helper()
	var local app.LocalSettings
	Must(t, kong.ApplyDefaults(&local))
	config := app.Config{Settings: local.Settings, Stores: app.Stores{
		Database: app.Database{MongoURI: mongoURI}, NATSURL: natsURL, S3: bucket, Secret: rand.Text() + rand.Text(),
	}}
	return &Deployment{Config: config, Log: t.Output(), t: t}
}

// Start runs all the services on a new Deployment, and returns a caller with every scope.
func Start(t testing.TB) *Caller {
	t.Helper()
	return NewDeployment(t).Serve(app.All).Caller("shop")
}

// DB is the deployment's database.
func (d *Deployment) DB() *mongo.Database {
	if d.db == nil {
		db, err := d.Config.Connect(context.Background())
		Must(d.t, err)
		d.db = db
		d.t.Cleanup(func() { _ = db.Client().Disconnect(d.t.Context()) })
	}
	return d.db
}

// Server is a running server. It is stopped when the test ends.
type Server struct {
	*Deployment
	URL    string
	Routes []httpapi.Route
	// Stop shuts the server down in order and waits for it.
	Stop func()
}

// Serve runs "orders", "export", "notify" or app.All inside this process.
func (d *Deployment) Serve(service string) *Server {
	d.t.Helper()
	log := slog.New(slog.NewTextHandler(d.Log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(d.t, err)
	config := d.Config
	Must(d.t, config.ResolvePublicURL(service, listener.Addr()))
	server, err := app.New(d.t.Context(), config, log, service)
	Must(d.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- server.Run(ctx, listener) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			d.t.Errorf("the %s server failed: %v", service, err)
		}
	})
	d.t.Cleanup(stop)
	return &Server{Deployment: d, URL: "http://" + listener.Addr().String(), Routes: server.Routes(), Stop: stop}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// tenant owns the orders of every scenario that needs only one.
const tenant = "bench"

const ordersCollection = "orders"

// rig is the stores and the binary that scenarios run on.
type rig struct {
	flags
	// binary is the path of orderfeed, and scratch a folder for any files.
	binary, scratch string
	stack           *localstack.Stack
	cleanups        []func()
}

func startRig(ctx context.Context, chosen flags) (r *rig, err error) {
	r = &rig{flags: chosen}
	r.scratch, err = os.MkdirTemp("", "orderfeed-bench-")
	if err != nil {
		return nil, err
	}
	if r.Dir == "" {
		r.Dir = filepath.Join(r.scratch, "stack")
	}
	r.binary = chosen.Binary
	if r.binary == "" {
		r.binary = filepath.Join(r.scratch, "orderfeed")
		build := exec.CommandContext(ctx, "go", "build", "-o", r.binary, "github.com/orderfeed/orderfeed/cmd/orderfeed")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err == nil {
		r.stack, err = localstack.Start(ctx, localstack.Config{Dir: r.Dir, Progress: os.Stderr})
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(r.scratch))
	}
	return r, nil
}

// afterScenario runs cleanup when the scenario ends, before those added earlier.
func (r *rig) afterScenario(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

// cleanUp ends all that the scenario has started so far. A scenario may call it between its parts.
func (r *rig) cleanUp() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	r.cleanups = nil
}

func (r *rig) stop() error { return errors.Join(r.stack.Stop(), os.RemoveAll(r.scratch)) }

// deployment is a database and a NATS server on which servers can run.
type deployment struct {
	rig      *rig
	mongoURI string
	db       *mongo.Database
	nats     *localstack.NATS
	// key opens the orders of tenant.
	key string
}

// empty makes a deployment that is dropped after the scenario.
func (r *rig) empty(ctx context.Context) (*deployment, error) { return r.emptyAt(ctx, r.mongoURI) }

// emptyAt is empty for any MongoDB, of which uriOf names a database.
func (r *rig) emptyAt(ctx context.Context, uriOf func(database string) string) (*deployment, error) {
	name := "bench_" + strings.ToLower(rand.Text())
	d, err := r.deploy(ctx, uriOf(name), filepath.Join(r.scratch, name))
	if err == nil {
		r.afterScenario(func() { _ = d.db.Drop(context.WithoutCancel(ctx)) })
	}
	return d, err
}

func (r *rig) mongoURI(database string) string {
	return strings.Replace(r.stack.MongoURI, "/orderfeed?", "/"+database+"?", 1)
}

func (r *rig) deploy(ctx context.Context, mongoURI, natsDir string) (d *deployment, err error) {
	d = &deployment{rig: r, mongoURI: mongoURI}
	d.db, err = mongodb.Connect(ctx, d.mongoURI)
	if err != nil {
		return nil, err
	}
	r.afterScenario(func() { _ = d.db.Client().Disconnect(context.WithoutCancel(ctx)) })
	d.nats, err = localstack.StartNATS(ctx, localstack.NATSConfig{Dir: natsDir})
	if err != nil {
		return nil, err
	}
	r.afterScenario(func() { _ = d.nats.Stop() })
	d.key, err = d.newKey(ctx, tenant)
	return d, err
}

func (d *deployment) newKey(ctx context.Context, tenant string) (string, error) {
	return apikeys.New(d.db).Create(ctx, tenant)
}

// flushToDisk makes MongoDB write its changed pages now. Otherwise it would do so during the next measurement.
func (d *deployment) flushToDisk(ctx context.Context) error {
	if err := d.db.Client().Database("admin").RunCommand(ctx, mongodb.Keys("fsync")).Err(); err != nil {
		return fmt.Errorf("flush MongoDB to disk: %w", err)
	}
	return nil
}

package mongodb

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/time/rate"
)

// deployment is what a client knows of its servers.
type deployment struct {
	sharded bool
	// primaries counts the primaries that the client has met. confirmed is the last that is known to be up to date.
	primaries, confirmed atomic.Int64

	log *slog.Logger
	// refusals limits how often a refusal is logged.
	refusals rate.Sometimes
}

func newDeployment() *deployment {
	return &deployment{log: slog.Default(), refusals: rate.Sometimes{Interval: time.Minute}}
}

// deployments holds a *deployment for each open *mongo.Client that Connect made. Callers pass only the driver's
// handles around, and those have no room for it.
var deployments sync.Map

func deploymentOf(db *mongo.Database) *deployment {
	if known, ok := deployments.Load(db.Client()); ok {
		return known.(*deployment)
	}
	return newDeployment()
}

// SetLog sets where failures go that no caller is told of. Call it right after Connect.
func SetLog(db *mongo.Database, log *slog.Logger) { deploymentOf(db).log = log }

// Routed reports whether the database's queries go through a mongos, which needs the shard key in them.
func Routed(db *mongo.Database) bool { return deploymentOf(db).sharded }

// ReadGroup names the tenants whose reads may share a query: all on a replica set. On a sharded cluster each tenant is
// a group of its own, so that none waits for another's shard.
func ReadGroup(db *mongo.Database, tenant string) string {
	if Routed(db) {
		return tenant
	}
	return ""
}

package mongodb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
)

// abandonedAfter is far longer than a live process pauses between two commands of a transaction.
const abandonedAfter = 2 * time.Second

var refusedKills = promauto.NewCounter(prometheus.CounterOpts{
	Name: "orderfeed_mongodb_refused_kills_total",
	Help: "Times that MongoDB refused to list or end abandoned transactions and queries.",
})

// abortAbandoned ends the transactions that a killed or frozen instance left open. MongoDB would hold their locks, and
// so stop a tenant's writes, for a minute.
func abortAbandoned(ctx context.Context, db *mongo.Database) {
	sessions, err := findAbandoned(ctx, db)
	if err == nil && len(sessions) > 0 {
		err = killSessions(ctx, db, sessions...)
	}
	reportRefusal(db, err)
}

// findAbandoned returns the ids of the sessions whose transactions are abandoned.
func findAbandoned(ctx context.Context, db *mongo.Database) ([]bson.Raw, error) {
	admin := db.Client().Database("admin", options.Database().SetReadConcern(readconcern.Local()))
	idle := func(onShards bool) (*mongo.Cursor, error) {
		return admin.Aggregate(ctx, []bson.M{
			{"$currentOp": bson.M{"idleSessions": true, "allUsers": onShards, "localOps": !onShards}},
			{"$match": bson.M{
				"type":                           "idleSession",
				"appName":                        appName,
				"transaction.timeInactiveMicros": bson.M{"$gte": abandonedAfter.Microseconds()},
				"transaction.timePreparedMicros": bson.M{"$exists": false},
			}},
			{"$project": bson.M{"_id": 0, "id": "$lsid.id"}},
		})
	}
	cursor, err := idle(Routed(db))
	// Shards list the sessions of all users or of none, and that takes the inprog privilege. Without it, a mongos still
	// lists the sessions that went through it. Either way killSessions ends only this user's.
	if hasCode(err, codeUnauthorized) {
		cursor, err = idle(false)
	}
	var sessions []bson.Raw
	if err == nil {
		err = cursor.All(ctx, &sessions)
	}
	if err != nil {
		return nil, fmt.Errorf("list idle transactions with $currentOp: %w", err)
	}
	return sessions, nil
}

// killSessions ends what the sessions are doing.
func killSessions(ctx context.Context, db *mongo.Database, ids ...bson.Raw) error {
	if err := db.Client().Database("admin").RunCommand(ctx, bson.M{"killSessions": ids}).Err(); err != nil {
		return fmt.Errorf("run killSessions: %w", err)
	}
	return nil
}

// reportRefusal logs and counts an error from ending abandoned work. An outage is left out, as other calls report it.
func reportRefusal(db *mongo.Database, err error) {
	if err == nil || Unavailable(err) || errors.Is(err, context.Canceled) {
		return
	}
	refusedKills.Inc()
	servers := deploymentOf(db)
	servers.refusals.Do(func() {
		servers.log.Error("MongoDB refuses to end abandoned work, so after a crash a tenant's writes wait for a minute",
			"error", err)
	})
}

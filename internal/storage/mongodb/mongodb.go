// Package mongodb is how every service talks to MongoDB: the connection, transactions, snapshots and change streams.
// Reads see only majority-committed data, and a write returns only once a majority has journaled it. No call waits for
// ever, even if its context has no deadline: see silence.go.
package mongodb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

const (
	appName = "orderfeed"
	// selectionTimeout is how long a request waits for a primary before it is answered 503.
	selectionTimeout = 2 * time.Second
	// cleanupTimeout bounds a call that frees something on the server after its caller has left.
	cleanupTimeout = time.Second
	// wireVersion8 is MongoDB 8.0, the first that writes to several collections in one command.
	wireVersion8 = 25
)

// Connect opens the database that uri names. It refuses a server that cannot keep Orderfeed's promises.
func Connect(ctx context.Context, uri string) (*mongo.Database, error) {
	parsed, err := connstring.ParseAndValidate(uri)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_MONGO_URI: %w", err)
	}
	if parsed.Database == "" {
		return nil, errors.New("ORDERFEED_MONGO_URI names no database; write it as mongodb://HOST/orderfeed")
	}
	journal := true
	servers := newDeployment()
	var client *mongo.Client
	connections := &dialer{}
	// The URI can change the options that come before it, and not those after it.
	client, err = mongo.Connect(options.Client().
		SetServerSelectionTimeout(selectionTimeout).
		SetConnectTimeout(connectTimeout).
		SetMaxConnIdleTime(maxIdleTime).
		ApplyURI(uri).
		SetAppName(appName).
		SetDialer(connections).
		SetHeartbeatInterval(heartbeatInterval).
		SetServerMonitor(&event.ServerMonitor{
			ServerDescriptionChanged: servers.countPrimary,
			ServerHeartbeatFailed:    connections.heartbeatFailed,
			TopologyClosed:           func(*event.TopologyClosedEvent) { deployments.Delete(client) },
		}).
		SetReadPreference(readpref.Primary()).
		SetReadConcern(readconcern.Majority()).
		SetWriteConcern(&writeconcern.WriteConcern{W: writeconcern.WCMajority, Journal: &journal}))
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_MONGO_URI: %w", err)
	}
	db := client.Database(parsed.Database)
	servers.sharded, err = isSharded(ctx, db)
	if err != nil {
		Disconnect(ctx, db)
		return nil, err
	}
	deployments.Store(client, servers)
	return db, nil
}

// Disconnect closes the database's connections, even if ctx has ended. It waits only briefly for calls under way.
func Disconnect(ctx context.Context, db *mongo.Database) {
	ctx, cancel := background.Grace(ctx, cleanupTimeout)
	defer cancel()
	_ = db.Client().Disconnect(ctx) // The connections are closed either way.
}

// isSharded tells a sharded cluster from a replica set, and fails on anything else.
func isSharded(ctx context.Context, db *mongo.Database) (bool, error) {
	var hello struct {
		SetName     string `bson:"setName"`
		Msg         string `bson:"msg"`
		WireVersion int    `bson:"maxWireVersion"`
	}
	if err := db.RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&hello); err != nil {
		return false, fmt.Errorf("reach MongoDB at ORDERFEED_MONGO_URI: %w", err)
	}
	sharded := hello.Msg == "isdbgrid"
	if hello.SetName == "" && !sharded {
		return false, errors.New("ORDERFEED_MONGO_URI names a standalone MongoDB, which has no transactions; " +
			"use a replica set (one node will do) or a sharded cluster")
	}
	if hello.WireVersion < wireVersion8 {
		return false, errors.New("ORDERFEED_MONGO_URI names a MongoDB older than 8.0")
	}
	return sharded, nil
}

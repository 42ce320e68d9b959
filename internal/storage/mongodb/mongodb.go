// Package mongodb is how every service talks to MongoDB: the connection, transactions, snapshots and change streams.
// Reads see only majority-committed data, and a write returns only once a majority has journaled it. No call waits for
// ever, even if its context has no deadline: see silence.go.
package mongodb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver"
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
	servers := &deployment{}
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
	if servers.sharded, err = Sharded(ctx, db); err != nil {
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

// Sharded tells a sharded cluster from a replica set, and fails on anything else.
func Sharded(ctx context.Context, db *mongo.Database) (bool, error) {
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

// Server error codes, from MongoDB's error_codes.yml.
const (
	codeUnauthorized      = 13
	codeLockTimeout       = 24
	codeLockBusy          = 46
	codeNamespaceExists   = 48
	codeWriteConflict     = 112
	codeConflictingDDL    = 117
	codeNoSuchTransaction = 251
	codeDuplicateKey      = 11000
)

var (
	// outageCodes are what a server answers while it is stopping, starting, electing or cut off from its peers. They
	// include a cursor that a mongos lost with its shard's primary.
	outageCodes = []int{6, 7, 43, 50, 64, 89, 90, 91, 133, 134, 175, 187, 189, 202, 211, 237, 262, 384, 9001, 10107, 11600, 11601, 11602, 13435, 13436}
	// staleMomentCodes say that a snapshot's moment is gone or not there yet, or that a chunk has moved since.
	staleMomentCodes = []int{150, 239, 246, 249, 250, 272, 343, 13388}
)

// Unavailable reports whether err means that MongoDB is away or slow, so that trying again later may work.
func Unavailable(err error) bool {
	return mongo.IsNetworkError(err) || mongo.IsTimeout(err) || errors.Is(err, mongo.ErrClientDisconnected) ||
		hasCode(err, outageCodes...) || transient(err) || errors.Is(err, errCommitUnknown) || poolCleared(err) || unconfirmed(err)
}

// DuplicateKey reports whether a write hit a unique index. Unlike the driver's test, it covers multi-collection writes.
func DuplicateKey(err error) bool { return hasCode(err, codeDuplicateKey) }

// unconfirmed reports whether a command did its work but no majority was seen to have it. The driver hands this on as
// an error of its own, which has no code.
func unconfirmed(err error) bool {
	refusal, ok := errors.AsType[driver.WriteCommandError](err)
	return ok && refusal.WriteConcernError != nil
}

func poolCleared(err error) bool {
	var retryable interface{ Retryable() bool }
	return errors.As(err, &retryable) && retryable.Retryable()
}

func hasCode(err error, codes ...int) bool {
	return slices.ContainsFunc(mongo.ErrorCodes(err), func(code int) bool { return slices.Contains(codes, code) })
}

func hasLabel(err error, label string) bool {
	var labelled mongo.LabeledError
	return errors.As(err, &labelled) && labelled.HasErrorLabel(label)
}

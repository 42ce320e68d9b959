package mongodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

const (
	labelTransient = "TransientTransactionError"

	// A rival's transaction lasts a few milliseconds, so the driver's own back-off would leave the database idle.
	minConflictPause = time.Millisecond
	maxConflictPause = 50 * time.Millisecond
	// abandonedAfter is far longer than a live process pauses between two commands of a transaction.
	abandonedAfter = 2 * time.Second
	// transactionTimeout bounds the retries of a caller that set no earlier deadline.
	transactionTimeout = 30 * time.Second
	// finishGrace lets a try end properly after its caller has left. Cut off in mid-command, it could be started by the
	// server after its abort, and keep its locks for a minute.
	finishGrace = 2 * time.Second
)

var errCommitUnknown = errors.New("the transaction may or may not have committed")

// Transact runs work in a transaction and commits it. After a conflict it runs work again, so work must have no effect
// outside the database. An Unavailable error leaves it open whether the transaction committed; any other means that it
// did not.
func Transact(ctx context.Context, db *mongo.Database, work func(context.Context) error) error {
	session, err := db.Client().StartSession(options.Session().SetCausalConsistency(false))
	if err != nil {
		return err
	}
	defer session.EndSession(ctx)
	limited, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	graceful, stop := context.WithTimeout(context.WithoutCancel(ctx), transactionTimeout+finishGrace)
	defer stop()
	defer context.AfterFunc(limited, func() { time.AfterFunc(finishGrace, stop) })()

	if err := cmp.Or(limited.Err(), CatchUp(limited, db.Collection(nothing), bson.M{})); err != nil {
		return err
	}
	started := time.Now()
	nextRescue := started.Add(abandonedAfter)
	for {
		err := attempt(mongo.NewSessionContext(graceful, session), session, work)
		if err != nil && graceful.Err() != nil {
			return fmt.Errorf("%w: %w", limited.Err(), err)
		}
		if err == nil || !transient(err) || mongo.IsTimeout(err) {
			return err
		}
		if time.Now().After(nextRescue) {
			abortAbandoned(limited, db)
			nextRescue = time.Now().Add(abandonedAfter / 2)
		}
		pause := min(minConflictPause+time.Since(started)/20, maxConflictPause)
		if !background.Sleep(limited, pause/2+rand.N(pause)) {
			return fmt.Errorf("%w after %w", limited.Err(), err)
		}
	}
}

func attempt(ctx context.Context, session *mongo.Session, work func(context.Context) error) error {
	if err := session.StartTransaction(options.Transaction().SetReadConcern(readconcern.Snapshot())); err != nil {
		return err
	}
	if err := work(ctx); err != nil {
		// Even a caller that has left must free its locks.
		abort, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		// After a conflict a replica set has rolled back already. Only the session needs to know, without a wait.
		if hasCode(err, codeWriteConflict) && !Routed(session.Client().Database(nothing)) {
			cancel()
		}
		_ = session.AbortTransaction(abort)
		return err
	}
	// Only the label proves that a commit failed. The driver's label for the opposite is missing from some errors.
	for {
		err := session.CommitTransaction(ctx)
		if err == nil || hasLabel(err, labelTransient) {
			return err
		}
		if !Unavailable(err) || mongo.IsTimeout(err) || !background.Sleep(ctx, maxConflictPause) {
			// The cause is not wrapped, as its code could pass for a rollback's.
			return fmt.Errorf("%w: %s", errCommitUnknown, err.Error())
		}
	}
}

// transient reports whether a transaction was rolled back for a cause that running it again can overcome.
func transient(err error) bool {
	return hasLabel(err, labelTransient) || hasCode(err, codeWriteConflict, codeNoSuchTransaction, codeLockTimeout) || hasCode(err, staleMomentCodes...)
}

// abortAbandoned ends the transactions that a killed or frozen replica left open. MongoDB would hold their locks, and
// so stop a tenant's writes, for a minute. If this fails, that minute is all that is lost.
func abortAbandoned(ctx context.Context, db *mongo.Database) {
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
	// Shards tell of all users' sessions or of none, and that takes the inprog privilege. Without it a mongos still tells
	// of those that went through it. Either way killSessions ends only this user's.
	if hasCode(err, codeUnauthorized) {
		cursor, err = idle(false)
	}
	var sessions []bson.Raw
	if err == nil && cursor.All(ctx, &sessions) == nil && len(sessions) > 0 {
		killSessions(ctx, db, sessions...)
	}
}

// killSessions ends what the sessions are doing. If it fails, they only go on until their work ends by itself.
func killSessions(ctx context.Context, db *mongo.Database, ids ...bson.Raw) {
	db.Client().Database("admin").RunCommand(ctx, bson.D{{Key: "killSessions", Value: ids}})
}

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
	// A rival's transaction lasts a few milliseconds, so the driver's own back-off would leave the database idle.
	minConflictPause = time.Millisecond
	maxConflictPause = 50 * time.Millisecond
	// transactionTimeout bounds the retries of a caller that set no earlier deadline.
	transactionTimeout = 30 * time.Second
	// finishGrace lets an attempt end properly after its caller has left. If it were cut off in the middle of a command,
	// the server could run that command after the abort, and keep its locks for a minute.
	finishGrace = 2 * time.Second
)

var errCommitUnknown = errors.New("the transaction may or may not have committed")

// Transact runs work in a transaction and commits it. After a conflict it runs work again, so work must have no effect
// outside the database. An Unavailable error leaves it open whether the transaction committed; any other means that it
// did not.
func Transact(ctx context.Context, db *mongo.Database, work func(context.Context) error) error {
	session, err := db.Client().StartSession(options.Session().SetCausalConsistency(false))
	if err != nil {
		return fmt.Errorf("start a session: %w", err)
	}
	defer session.EndSession(ctx)
	limited, cancel := context.WithTimeout(ctx, transactionTimeout)
	defer cancel()
	outliving, cancelOutliving := background.Outlive(limited, finishGrace)
	defer cancelOutliving()
	// The deadline also tells the server when to give up.
	graceful, cancelGraceful := context.WithTimeout(outliving, transactionTimeout+finishGrace)
	defer cancelGraceful()

	if err := cmp.Or(limited.Err(), CatchUp(limited, db.Collection(nothing), bson.M{})); err != nil {
		return err
	}
	started := time.Now()
	nextAbort := started.Add(abandonedAfter)
	for {
		err := attempt(mongo.NewSessionContext(graceful, session), session, work)
		if err != nil && graceful.Err() != nil {
			return fmt.Errorf("%w: %w", limited.Err(), err)
		}
		// Quick retries would add to an overload.
		if err == nil || !transient(err) || mongo.IsTimeout(err) || overloaded(err) {
			return err
		}
		if time.Now().After(nextAbort) {
			abortAbandoned(limited, db)
			nextAbort = time.Now().Add(abandonedAfter / 2)
		}
		pause := min(minConflictPause+time.Since(started)/20, maxConflictPause)
		if !background.Sleep(limited, pause/2+rand.N(pause)) {
			return fmt.Errorf("%w after %w", limited.Err(), err)
		}
	}
}

func attempt(ctx context.Context, session *mongo.Session, work func(context.Context) error) error {
	if err := session.StartTransaction(options.Transaction().SetReadConcern(readconcern.Snapshot())); err != nil {
		return fmt.Errorf("start a transaction: %w", err)
	}
	if err := work(ctx); err != nil {
		// Even a caller that has left must free its locks.
		abort, cancel := background.Grace(ctx, cleanupTimeout)
		defer cancel()
		// After a conflict a replica set has rolled back already. An abort with an ended context only resets the session.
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

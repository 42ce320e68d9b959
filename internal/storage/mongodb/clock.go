package mongodb

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// clockPeriod is how long a Clock runs before Sync asks MongoDB again.
const clockPeriod = time.Minute

// Clock tells MongoDB's time, for schedules that processes share. A process whose own clock is ahead would otherwise
// store a time that the others must wait for. Between readings it runs on the monotonic clock, which never jumps.
type Clock struct {
	db   *mongo.Database
	last atomic.Pointer[clockReading]
}

type clockReading struct{ server, local time.Time }

// NewClock reads MongoDB's time.
func NewClock(ctx context.Context, db *mongo.Database) (*Clock, error) {
	c := &Clock{db: db}
	return c, c.Sync(ctx)
}

// Sync reads MongoDB's time again, unless the last reading is recent.
func (c *Clock) Sync(ctx context.Context) error {
	if last := c.last.Load(); last != nil && time.Since(last.local) < clockPeriod {
		return nil
	}
	var hello struct {
		Time time.Time `bson:"localTime"`
	}
	if err := c.db.RunCommand(ctx, bson.D{{Key: "hello", Value: 1}}).Decode(&hello); err != nil {
		return fmt.Errorf("read MongoDB's clock: %w", err)
	}
	c.last.Store(&clockReading{server: hello.Time, local: time.Now()})
	return nil
}

// Now is MongoDB's time. It is late by the time that the last answer took to arrive.
func (c *Clock) Now() time.Time {
	last := c.last.Load()
	return last.server.Add(time.Since(last.local))
}

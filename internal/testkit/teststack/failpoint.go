package teststack

import (
	"context"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/localstack"
)

// Admin runs a command on the admin database of one MongoDB server.
type Admin func(ctx context.Context, command bson.D) (bson.Raw, error)

// AdminOf is the Admin of the server that holds db.
func AdminOf(db *mongo.Database) Admin {
	return func(ctx context.Context, command bson.D) (bson.Raw, error) {
		return db.Client().Database("admin").RunCommand(ctx, command).Raw()
	}
}

// HoldBackSnapshots stops every member of the set but one from learning that later writes are committed. It returns the
// function that ends this.
func HoldBackSnapshots(t testing.TB, set *localstack.ReplicaSet, except *localstack.MongoNode) (off func()) {
	t.Helper()
	var points []*FailPoint
	for _, member := range set.Members {
		if member != except {
			admin := func(ctx context.Context, command bson.D) (bson.Raw, error) {
				return member.Command(ctx, "admin", command)
			}
			points = append(points, SetFailPoint(t, admin, "disableSnapshotting", Always, nil))
		}
	}
	return func() {
		for _, point := range points {
			point.Off()
		}
	}
}

// FailPoint is one of MongoDB's fail points, switched on. It is switched off when the test ends, at the latest.
type FailPoint struct {
	t     testing.TB
	admin Admin
	name  string
	// earlierHits is the server's count of hits from before this use.
	earlierHits int64
	off         sync.Once
}

// Always is the number of times for a fail point that stays on until Off.
const Always = 0

// SetFailPoint switches on the named fail point for its next hits. A server has one setting for each name, so tests
// that use the same fail point at the same time each need their OwnMongo.
func SetFailPoint(t testing.TB, admin Admin, name string, times int, data bson.M) *FailPoint {
	t.Helper()
	mode := bson.E{Key: "mode", Value: "alwaysOn"}
	if times != Always {
		mode.Value = bson.M{"times": times}
	}
	command := bson.D{{Key: "configureFailPoint", Value: name}, mode}
	if data != nil {
		command = append(command, bson.E{Key: "data", Value: data})
	}
	reply, err := admin(t.Context(), command)
	check(t, err)
	point := &FailPoint{t: t, admin: admin, name: name, earlierHits: reply.Lookup("count").AsInt64()}
	// The test may have killed the server or closed the client by then.
	t.Cleanup(func() { _ = point.switchOff() })
	return point
}

// FailCommand sets the fail point "failCommand", whose data says which commands fail or block, and how.
func FailCommand(t testing.TB, db *mongo.Database, times int, data bson.M) *FailPoint {
	t.Helper()
	return SetFailPoint(t, AdminOf(db), "failCommand", times, data)
}

// AwaitHits waits until the fail point has been hit that many times.
func (p *FailPoint) AwaitHits(hits int64) {
	p.t.Helper()
	Eventually(p.t, "the fail point "+p.name+" to be hit", func() bool {
		_, err := p.admin(p.t.Context(), bson.D{
			{Key: "waitForFailPoint", Value: p.name},
			{Key: "timesEntered", Value: p.earlierHits + hits},
			{Key: "maxTimeMS", Value: 1000},
		})
		if !mongo.IsTimeout(err) {
			check(p.t, err)
		}
		return err == nil
	})
}

// Off switches the fail point off.
func (p *FailPoint) Off() {
	p.t.Helper()
	check(p.t, p.switchOff())
}

func (p *FailPoint) switchOff() (err error) {
	p.off.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
		defer cancel()
		_, err = p.admin(ctx, bson.D{{Key: "configureFailPoint", Value: p.name}, {Key: "mode", Value: "off"}})
	})
	return err
}

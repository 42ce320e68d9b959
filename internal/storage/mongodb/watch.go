package mongodb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// shardedPollPause bounds how late a change is noticed on a sharded cluster. A mongos holds each event back until it has
// heard from every shard and the config server, and an idle one speaks only every ten seconds.
const shardedPollPause = 250 * time.Millisecond

// gatherPause follows each batch of changes. The first change after a quiet period is reported at once; under load, one round
// trip serves several commits instead of competing with each.
const gatherPause = 8 * time.Millisecond

// Watch calls changed with the _id of each document that is inserted or changed, until ctx ends. Whenever changes may
// have gone unseen, as at the start and after an outage, it calls changed with "": look at everything. It only wakes
// the caller, who then reads the collection, so it needs no resume token and no long oplog. Calls of changed may overlap.
func Watch(ctx context.Context, log *slog.Logger, collection *mongo.Collection, changed func(id string)) {
	const reconnectPause = 500 * time.Millisecond
	if Routed(collection.Database()) {
		go background.Loop(ctx, log, "poll "+collection.Name(), shardedPollPause, nil, func(context.Context) error {
			changed("")
			return nil
		})
	}
	background.Loop(ctx, log, "watch "+collection.Name(), reconnectPause, nil, func(ctx context.Context) error {
		stream, err := collection.Watch(ctx, []bson.M{
			{"$match": bson.M{"operationType": bson.M{"$in": []string{"insert", "update", "replace"}}}},
			{"$project": bson.M{"documentKey": 1}},
		})
		if err != nil {
			return fmt.Errorf("open a change stream: %w", err)
		}
		defer func() {
			ctx, cancel := background.Grace(ctx, cleanupTimeout)
			defer cancel()
			_ = stream.Close(ctx) // The server also drops a cursor that nobody reads.
		}()
		changed("")
		return follow(ctx, stream, changed)
	})
}

// follow reads a change stream until it fails.
func follow(ctx context.Context, stream *mongo.ChangeStream, changed func(id string)) error {
	for {
		// With no change to tell, the server answers after a second. That shows that the stream is alive.
		found := stream.TryNext(ctx)
		if err := cmp.Or(stream.Err(), ctx.Err()); err != nil {
			return fmt.Errorf("read the change stream: %w", err)
		}
		if found {
			id, _ := stream.Current.Lookup("documentKey", "_id").StringValueOK()
			changed(id)
		} else if stream.ID() == 0 {
			return errors.New("MongoDB ended the change stream, as it does when the collection is dropped")
		}
		if stream.RemainingBatchLength() == 0 {
			background.Progress(ctx)
			if found {
				background.Sleep(ctx, gatherPause)
			}
		}
	}
}

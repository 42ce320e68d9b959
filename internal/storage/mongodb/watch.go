package mongodb

import (
	"context"
	"log/slog"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// shardedLookPause bounds how late a change is noticed on a sharded cluster. A mongos holds each event back until it has
// heard from every shard and the config server, and an idle one speaks only every ten seconds.
const shardedLookPause = 250 * time.Millisecond

// gatherPause follows each batch of changes. The first change after a quiet spell is told at once; under load, one round
// trip serves several commits instead of competing with each.
const gatherPause = 8 * time.Millisecond

// Watch calls changed with the _id of each document that is inserted or changed, until ctx ends. Whenever changes may
// have gone unseen, as at the start and after an outage, it calls changed with "": look at everything. It is a way to
// wake up and never the record of what happened, so it needs no resume token and no oplog window. Calls of
// changed may overlap.
func Watch(ctx context.Context, log *slog.Logger, collection *mongo.Collection, changed func(id string)) {
	const reconnectPause = 500 * time.Millisecond
	if Routed(collection.Database()) {
		go func() {
			for background.Sleep(ctx, shardedLookPause) {
				changed("")
			}
		}()
	}
	background.Loop(ctx, log, "watch "+collection.Name(), reconnectPause, nil, func(ctx context.Context) error {
		stream, err := collection.Watch(ctx, []bson.M{
			{"$match": bson.M{"operationType": bson.M{"$in": []string{"insert", "update", "replace"}}}},
			{"$project": bson.M{"documentKey": 1}},
		})
		if err != nil {
			return err
		}
		defer stream.Close(ctx)
		changed("")
		for stream.Next(ctx) {
			id, _ := stream.Current.Lookup("documentKey", "_id").StringValueOK()
			if changed(id); stream.RemainingBatchLength() == 0 {
				background.Sleep(ctx, gatherPause)
			}
		}
		return stream.Err()
	})
}

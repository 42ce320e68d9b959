package localstack

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"
)

// ShardedCluster is two MongoDB shards and a config server behind two mongos.
type ShardedCluster struct {
	Shards  [2]*ReplicaSet
	Routers []*MongoNode

	config  *ReplicaSet
	secrets clusterSecrets
}

// StartShardedCluster returns once both routers serve. Each shard is a replica set of shardMembers.
func StartShardedCluster(ctx context.Context, cfg MongoConfig, shardMembers int) (*ShardedCluster, error) {
	c := &ShardedCluster{secrets: newClusterSecrets()}
	if err := c.start(ctx, cfg, shardMembers); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

func (c *ShardedCluster) start(ctx context.Context, cfg MongoConfig, shardMembers int) error {
	group, starting := errgroup.WithContext(ctx)
	for i := range c.Shards {
		group.Go(func() (err error) {
			c.Shards[i], err = startSet(starting, cfg, fmt.Sprint("shard", i), c.secrets, shardMembers, "--shardsvr",
				// Otherwise a range that has moved could not move back for a quarter of an hour.
				"--setParameter", "orphanCleanupDelaySecs=0")
			return err
		})
	}
	group.Go(func() (err error) {
		c.config, err = startSet(starting, cfg, "config", c.secrets, 1, "--configsvr")
		if err != nil {
			return err
		}
		if err := c.config.addUser(starting, c.secrets.password); err != nil {
			return err
		}
		routers := cfg
		routers.Dir = filepath.Join(cfg.Dir, "router")
		c.Routers, err = startNodes(starting, routers, "mongos", c.secrets, 2, "--configdb", c.config.seeds())
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return c.Routers[0].retry(ctx, func(ctx context.Context, client *mongo.Client) error {
		for _, shard := range c.Shards {
			if err := client.Database("admin").RunCommand(ctx, bson.M{"addShard": shard.seeds()}).Err(); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *ReplicaSet) seeds() string { return r.Name + "/" + strings.Join(addressesOf(r.Members), ",") }

// URI names a database behind the routers, and a user with every right.
func (c *ShardedCluster) URI(database string, routers ...*MongoNode) string {
	return mongoURI(c.secrets.password, database, addressesOf(routers)...)
}

// MoveRange splits the chunk that holds an _id there, and moves the upper half to the other shard. collection must be
// reached through a router.
func (c *ShardedCluster) MoveRange(ctx context.Context, collection *mongo.Collection, from string) error {
	client, namespace := collection.Database().Client(), collection.Database().Name()+"."+collection.Name()
	catalog, start := client.Database("config"), bson.M{"_id": from}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	target := ""
	return poll(ctx, func(ctx context.Context) error {
		// A move that failed may have happened, so its target is chosen once.
		if target == "" {
			sharded, err := catalog.Collection("collections").FindOne(ctx, bson.M{"_id": namespace}).Raw()
			if err != nil {
				return err
			}
			chunk, err := catalog.Collection("chunks").FindOne(ctx, bson.M{"uuid": sharded.Lookup("uuid"), "min": bson.M{"$lte": start}},
				options.FindOne().SetSort(bson.M{"min": -1})).Raw()
			if err != nil {
				return err
			}
			target = c.Shards[0].Name
			if target == chunk.Lookup("shard").StringValue() {
				target = c.Shards[1].Name
			}
		}
		return client.Database("admin").RunCommand(ctx, bson.D{
			{Key: "moveRange", Value: namespace}, {Key: "min", Value: start}, {Key: "toShard", Value: target},
		}).Err()
	})
}

// Kill ends every process.
func (c *ShardedCluster) Kill() {
	killNodes(c.Routers)
	for _, set := range append(c.Shards[:], c.config) {
		if set != nil {
			set.Kill()
		}
	}
}

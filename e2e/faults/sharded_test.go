package faults

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

var shardedCollections = []string{"orders", "order_history"}

// The parts share one cluster, as starting it is much of their cost.
func TestOnAShardedCluster(t *testing.T) {
	cluster := teststack.ShardedCluster(t, *shardMembers)
	t.Run("TwoRouters", func(t *testing.T) { testTwoRouters(t, cluster) })
	t.Run("FaultsLoseNothingWhileChunksMove", func(t *testing.T) {
		nats := teststack.NATSCluster(t)
		s3, bucket := teststack.OwnS3(t)
		f := startFleet(t, apptest.DeployOn(t, cluster.URI("faults", cluster.Routers...), nats.URL, bucket))
		// From the start, two tenants' orders are on another shard than their heads.
		apptest.Must(t, cluster.MoveRange(t.Context(), f.DB().Collection("orders"), tenantNames[1]+"/"))
		l := startLoad(t, f, nats.SubscriberURL, impatient)
		kinds := slices.Concat(chunkFaults(cluster, l), routerFaults(cluster), processFaults(f))
		if *faultCount > 0 {
			kinds = slices.Concat(kinds, primaryFaults(cluster.Shards[:]...), natsFaults(nats, l), s3Faults(s3))
		}
		l.inject(kinds)
		l.finish()
	})
}

// chunkFaults move the ranges that are being written to: from one of a tenant's latest orders upwards.
func chunkFaults(cluster *localstack.ShardedCluster, l *load) (kinds []fault) {
	target := new(sync.Mutex)
	for _, name := range shardedCollections {
		collection := l.fleet.DB().Collection(name)
		move := fault{"move a chunk of " + name, outage, target, func(ctx context.Context, random *rand.Rand, _ func()) error {
			n := l.tenants[random.IntN(len(l.tenants))]
			return cluster.MoveRange(ctx, collection, n.name+"/"+n.writes.last().ID)
		}}
		kinds = append(kinds, move, move)
	}
	return kinds
}

func routerFaults(cluster *localstack.ShardedCluster) []fault {
	return []fault{{"kill a mongos", outage, new(sync.Mutex), func(ctx context.Context, random *rand.Rand, wait func()) error {
		router := cluster.Routers[random.IntN(len(cluster.Routers))]
		router.Kill()
		wait()
		return router.Start(ctx)
	}}}
}

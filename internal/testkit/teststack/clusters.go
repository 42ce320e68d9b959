package teststack

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/localstack"
)

// ReplicaSet starts three MongoDB members for this test alone.
func ReplicaSet(t testing.TB) *localstack.ReplicaSet {
	t.Helper()
	set, err := localstack.StartReplicaSet(t.Context(), mongoConfig(t.TempDir()))
	check(t, err)
	t.Cleanup(set.Kill)
	return set
}

// ShardedCluster starts two shards of shardMembers each, behind two mongos, for this test alone. It acknowledges a
// commit before the shards have applied it, which is the harder of MongoDB's two settings for a reader.
func ShardedCluster(t testing.TB, shardMembers int) *localstack.ShardedCluster {
	t.Helper()
	cfg := mongoConfig(t.TempDir(), "coordinateCommitReturnImmediatelyAfterPersistingDecision=true")
	cluster, err := localstack.StartShardedCluster(t.Context(), cfg, shardMembers)
	check(t, err)
	t.Cleanup(cluster.Kill)
	return cluster
}

// NATSCluster starts three NATS nodes for this test alone.
func NATSCluster(t testing.TB) *localstack.NATSCluster {
	t.Helper()
	cluster, err := localstack.StartNATSCluster(t.Context(), localstack.NATSConfig{Dir: t.TempDir()})
	check(t, err)
	t.Cleanup(cluster.Kill)
	return cluster
}

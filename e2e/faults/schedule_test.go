package faults

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	meanGap = 1200 * time.Millisecond
	// Most faults are brief. In a long run some outlast every lease.
	briefOutage = 2500 * time.Millisecond
	longOutage  = 10 * time.Second
)

// fault is one kind of failure.
type fault struct {
	name string
	// target is held throughout, so that faults overlap only on different targets and each store keeps a majority.
	target *sync.Mutex
	// strike breaks something, calls outage, and mends it. random is its own.
	strike func(ctx context.Context, random *rand.Rand, outage func()) error
}

// inject deals the faults like a deck of cards, shuffled anew whenever it runs out, and returns once all are mended.
// The seed fixes their order, gaps and lengths, but not what the processes are doing at the time.
func inject(t *testing.T, kinds []fault) {
	t.Helper()
	random, started := rand.New(rand.NewPCG(*seed, 0)), time.Now()
	var deck []fault
	var striking sync.WaitGroup
	dealt := map[string]int{}
	count := cmp.Or(*faultCount, len(kinds))
	for i := 0; i < count && !t.Failed(); i++ {
		if len(deck) == 0 {
			deck = slices.Clone(kinds)
			random.Shuffle(len(deck), func(a, b int) { deck[a], deck[b] = deck[b], deck[a] })
		}
		next, own := deck[0], rand.New(rand.NewPCG(random.Uint64(), 0))
		deck = deck[1:]
		dealt[next.name]++
		length := time.Duration(random.Int64N(int64(briefOutage)))
		if random.IntN(10) == 0 && count > len(kinds) {
			length = longOutage
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * meanGap))))
		striking.Go(func() {
			next.target.Lock()
			defer next.target.Unlock()
			t.Logf("%s fault %d: %s, for %.1f s", time.Now().Format("15:04:05.000"), i+1, next.name, length.Seconds())
			if err := next.strike(t.Context(), own, func() { time.Sleep(length) }); err != nil {
				t.Errorf("%s: %v", next.name, err)
			}
		})
	}
	striking.Wait()
	for _, name := range slices.Sorted(maps.Keys(dealt)) {
		t.Logf("%4d × %s", dealt[name], name)
	}
	t.Logf("the faults took %.0f s", time.Since(started).Seconds())
}

// processFaults kill and freeze one of each service's processes. The two kinds have different targets, so a service
// may be left with no process at all.
func processFaults(f *fleet) (kinds []fault) {
	for _, service := range services {
		take := func(random *rand.Rand) *slot {
			pair := slices.DeleteFunc(slices.Clone(f.slots), func(s *slot) bool { return s.service != service })
			s := pair[random.IntN(len(pair))]
			s.Lock()
			return s
		}
		kinds = append(kinds, fault{"kill " + service, new(sync.Mutex), func(ctx context.Context, random *rand.Rand, outage func()) error {
			s := take(random)
			defer s.Unlock()
			s.address.Store(nil)
			s.process.Kill()
			outage()
			return f.fill(ctx, s)
		}}, fault{"pause " + service, new(sync.Mutex), func(_ context.Context, random *rand.Rand, outage func()) error {
			s := take(random)
			defer s.Unlock()
			s.process.Pause()
			address := s.address.Swap(nil)
			outage()
			s.process.Resume()
			s.address.Store(address)
			return nil
		}})
	}
	return kinds
}

// primaryFaults strike the primary of one of the replica sets.
func primaryFaults(sets ...*localstack.ReplicaSet) []fault {
	target := new(sync.Mutex)
	return []fault{
		{"step down the primary", target, func(ctx context.Context, random *rand.Rand, _ func()) error {
			return sets[random.IntN(len(sets))].StepDown(ctx)
		}},
		{"kill the primary", target, func(ctx context.Context, random *rand.Rand, outage func()) error {
			set := sets[random.IntN(len(sets))]
			primary, err := set.Primary(ctx)
			if err != nil {
				return err
			}
			primary.Kill()
			outage()
			if err := primary.Start(ctx); err != nil {
				return err
			}
			return set.AwaitMembers(ctx)
		}},
	}
}

// natsFaults stop one node at a time, just as the relay publishes.
func natsFaults(cluster *localstack.NATSCluster, conn *nats.Conn) []fault {
	target := new(sync.Mutex)
	stop := func(name string, pick func(leader int, random *rand.Rand) int) fault {
		return fault{name, target, func(ctx context.Context, random *rand.Rand, outage func()) error {
			leader, err := cluster.StreamLeader(ctx, contract.StreamName)
			if err != nil {
				return err
			}
			node := cluster.Nodes[pick(slices.Index(cluster.Nodes, leader), random)%len(cluster.Nodes)]
			// Other faults may be keeping the relay quiet, and then the node stops all the same.
			if published, err := conn.SubscribeSync(contract.SubjectPrefix + ">"); err == nil {
				_, _ = published.NextMsg(natsWait)
				_ = published.Unsubscribe()
			}
			if err := node.Stop(); err != nil {
				return err
			}
			outage()
			return node.Start(ctx)
		}}
	}
	return []fault{
		stop("stop the stream's leader", func(leader int, _ *rand.Rand) int { return leader }),
		stop("stop another NATS node", func(leader int, random *rand.Rand) int { return leader + 1 + random.IntN(2) }),
	}
}

// s3Faults cut S3 off in both ways: connections break, or nothing answers on them.
func s3Faults(s3 *localstack.S3) []fault {
	target := new(sync.Mutex)
	return []fault{
		{"kill S3", target, func(ctx context.Context, _ *rand.Rand, outage func()) error {
			s3.Kill()
			outage()
			return s3.Start(ctx)
		}},
		{"pause S3", target, func(_ context.Context, _ *rand.Rand, outage func()) error {
			s3.Pause()
			outage()
			s3.Resume()
			return nil
		}},
	}
}

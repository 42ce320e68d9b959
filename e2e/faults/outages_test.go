package faults

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/wallclock"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// clockJump is longer than every lease and than a webhook receiver's tolerance. S3 refuses a clock 15 minutes off.
const clockJump = 10 * time.Minute

// processFault hits one of a service's two processes. Another kind may hit the other one at the same time.
func processFault(f *fleet, name, service string, run func(ctx context.Context, s *slot, wait func()) error) fault {
	return fault{name, outage, new(sync.Mutex), func(ctx context.Context, random *rand.Rand, wait func()) error {
		slots := f.slotsOf(service)
		s := slots[random.IntN(len(slots))]
		s.Lock()
		defer s.Unlock()
		return run(ctx, s, wait)
	}}
}

func processFaults(f *fleet) (kinds []fault) {
	kill := func(ctx context.Context, s *slot, wait func()) error {
		s.kill()
		wait()
		return f.start(ctx, s)
	}
	pause := func(_ context.Context, s *slot, wait func()) error {
		s.process.Pause()
		address := s.address.Swap(nil)
		wait()
		s.process.Resume()
		s.address.Store(address)
		return nil
	}
	for _, service := range services {
		kinds = append(kinds, processFault(f, "kill "+service, service, kill), processFault(f, "pause "+service, service, pause))
	}
	return kinds
}

// clockFaults move one process's wall clock, and later set it right again.
func clockFaults(f *fleet) (kinds []fault) {
	if !wallclock.Supported {
		return nil
	}
	jump := func(offset time.Duration) func(context.Context, *slot, func()) error {
		return func(_ context.Context, s *slot, wait func()) error {
			if err := s.process.SetClockOffset(offset); err != nil {
				return err
			}
			wait()
			return s.process.SetClockOffset(0)
		}
	}
	for _, service := range services {
		kinds = append(kinds,
			processFault(f, "clock forwards in "+service, service, jump(clockJump)),
			processFault(f, "clock backwards in "+service, service, jump(-clockJump)))
	}
	return kinds
}

// primaryFaults hit the primary of one of the replica sets.
func primaryFaults(sets ...*localstack.ReplicaSet) []fault {
	target := new(sync.Mutex)
	return []fault{
		{"step down the primary", outage, target, func(ctx context.Context, random *rand.Rand, _ func()) error {
			return sets[random.IntN(len(sets))].StepDown(ctx)
		}},
		{"kill the primary", outage, target, func(ctx context.Context, random *rand.Rand, wait func()) error {
			set := sets[random.IntN(len(sets))]
			primary, err := set.Primary(ctx)
			if err != nil {
				return err
			}
			primary.Kill()
			wait()
			if err := primary.Start(ctx); err != nil {
				return err
			}
			return set.AwaitMembers(ctx)
		}},
	}
}

// natsFaults kill one node at a time, just as the relay publishes.
func natsFaults(cluster *localstack.NATSCluster, l *load) []fault {
	target := new(sync.Mutex)
	kill := func(name string, pick func(leader int, random *rand.Rand) int) fault {
		return fault{name, outage, target, func(ctx context.Context, random *rand.Rand, wait func()) error {
			leader, err := cluster.StreamLeader(ctx, contract.StreamName)
			if err != nil {
				return err
			}
			node := cluster.Nodes[pick(leader, random)%len(cluster.Nodes)]
			// Other faults may be keeping the relay quiet. Then the node is killed all the same.
			if published, err := l.nats.Conn().SubscribeSync(contract.SubjectPrefix + ">"); err == nil {
				_, _ = published.NextMsg(natsWait)
				_ = published.Unsubscribe()
			}
			node.Kill()
			wait()
			return node.Start(ctx)
		}}
	}
	return []fault{
		kill("kill the NATS leader", func(leader int, _ *rand.Rand) int { return leader }),
		kill("kill another NATS node", func(leader int, random *rand.Rand) int { return leader + 1 + random.IntN(2) }),
	}
}

// s3Faults take S3 away in both ways: connections break, or nothing answers on them.
func s3Faults(s3 *localstack.S3) []fault {
	target := new(sync.Mutex)
	return []fault{
		{"kill S3", outage, target, func(ctx context.Context, _ *rand.Rand, wait func()) error {
			s3.Kill()
			wait()
			return s3.Start(ctx)
		}},
		{"pause S3", outage, target, func(_ context.Context, _ *rand.Rand, wait func()) error {
			s3.Pause()
			wait()
			s3.Resume()
			return nil
		}},
	}
}

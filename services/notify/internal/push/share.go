package push

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// sharePause is how late a change to an endpoint may be noticed, if another instance made it.
	sharePause = 500 * time.Millisecond
	// senderTerm is how long a dead instance's tenants wait for another.
	senderTerm = 6 * time.Second
	// listPause is how often all endpoints are read. Only that shows which have been deleted.
	listPause = time.Minute
	// revisionOverlap is longer than a request's transaction, so a revision that commits late is still found.
	revisionOverlap = 35 * time.Second
)

// share keeps a follower running for each endpoint of this instance's tenants. Only one goroutine uses it.
type share struct {
	*Pusher
	// working ends a little after the instance has begun to stop.
	working context.Context

	senders []string
	// owned tells for each tenant whether it is this instance's, while senders stay the same.
	owned map[string]bool
	// renewed and listed are when this instance last renewed its term and read all endpoints.
	renewed, listed time.Time
	// read is when revisions were last read, on MongoDB's clock.
	read time.Time

	stopWatching context.CancelFunc
	running      sync.WaitGroup
}

// update is one step of the background job.
func (s *share) update(ctx context.Context) error {
	if err := s.readEndpoints(ctx); err != nil {
		return err
	}
	if err := s.readSenders(ctx); err != nil {
		return err
	}
	// A follower outlasts this step, but its failures count as this job's.
	job := context.WithoutCancel(ctx)
	for _, follower := range s.followers.keep(s.ownEndpoints(), s.newFollower) {
		s.running.Go(func() {
			defer s.followers.remove(follower)
			follower.run(s.working, func(err error) { background.Failure(job, err) })
		})
	}
	s.watchHeads(len(s.followers.tenants()) > 0)
	return nil
}

func (s *share) readEndpoints(ctx context.Context) error {
	started, since := s.Store.Clock.Now(), s.read.Add(-revisionOverlap)
	all := time.Since(s.listed) >= listPause
	if all {
		since = time.Time{}
	}
	revised, err := s.Store.RevisedEndpoints(ctx, since)
	if err != nil {
		return err
	}
	s.read = started
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if all {
		s.endpoints, s.listed = map[string]store.Endpoint{}, time.Now()
	}
	for _, endpoint := range revised {
		if endpoint.Enabled && endpoint.Orders != nil {
			s.endpoints[endpoint.ID] = endpoint
		} else {
			delete(s.endpoints, endpoint.ID)
		}
	}
	return nil
}

func (s *share) readSenders(ctx context.Context) error {
	if time.Since(s.renewed) < senderTerm/6 {
		return nil
	}
	if err := s.Store.RenewSender(ctx, s.name, senderTerm); err != nil {
		return err
	}
	senders, err := s.Store.Senders(ctx)
	if err != nil {
		return err
	}
	slices.Sort(senders)
	if s.owned == nil || !slices.Equal(senders, s.senders) {
		s.senders, s.owned = senders, map[string]bool{}
	}
	s.renewed = time.Now()
	return nil
}

func (s *share) ownEndpoints() map[string]store.Endpoint {
	own := s.allEndpoints()
	maps.DeleteFunc(own, func(_ string, endpoint store.Endpoint) bool {
		owned, known := s.owned[endpoint.Tenant]
		if !known {
			owned = ownerOf(endpoint.Tenant, s.senders) == s.name
			s.owned[endpoint.Tenant] = owned
		}
		return !owned
	})
	return own
}

func (p *Pusher) allEndpoints() map[string]store.Endpoint {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return maps.Clone(p.endpoints)
}

// ownerOf picks a tenant's sender by rendezvous hashing: when a sender comes or goes, only its own tenants move.
func ownerOf(tenant string, senders []string) (owner string) {
	var highest uint64
	for _, sender := range senders {
		sum := sha256.Sum256([]byte(sender + "/" + tenant))
		if weight := binary.BigEndian.Uint64(sum[:]); weight >= highest {
			owner, highest = sender, weight
		}
	}
	return owner
}

// watchHeads runs the change stream only while it is needed, as it adds to the cost of every order's write.
func (s *share) watchHeads(needed bool) {
	if needed && s.stopWatching == nil {
		ctx, stop := context.WithCancel(s.working)
		s.stopWatching = stop
		s.running.Go(func() { s.Orders.WatchHeads(ctx, s.Log, s.headMoved) })
	} else if !needed && s.stopWatching != nil {
		s.stopWatching()
		s.stopWatching = nil
	}
}

// stop ends all followers and waits for them.
func (s *share) stop() {
	s.followers.keep(nil, s.newFollower)
	s.watchHeads(false)
	s.running.Wait()
}

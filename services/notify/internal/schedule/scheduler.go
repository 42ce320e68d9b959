// Package schedule decides which due deliveries an instance attempts next. Each receiver has its own queue, so a receiver
// that hangs delays only itself.
//
// A delivery waits in its queue, is picked, is claimed in the database, runs, and is forgotten once its outcome is
// stored. Until then it cannot enter a queue again. The queues hold nothing that is not also in the database.
package schedule

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxWaiting bounds a queue's memory. The rest of its backlog stays in the database.
	maxWaiting = 4096
	// enoughWaiting is the length from which a search skips a queue.
	enoughWaiting = 32
	// maxSkipped keeps the list of skipped queues small enough for a query.
	maxSkipped = 10_000
	// maxReadyTime is how long a claimed job may wait to run. After it, its endpoint may have changed or its claim lapsed.
	maxReadyTime = 2 * time.Second
)

// Ref is a due delivery.
type Ref struct {
	ID  string `bson:"_id"`
	Key Key    `bson:"receiver"`
}

type claim[Job any] struct {
	id  string
	job Job
	at  time.Time
}

// queue has the deliveries of one receiver.
type queue[Job any] struct {
	waiting []string
	ready   []claim[Job]
	// held counts what is picked, ready or running, and window bounds it.
	held, window, running int
	// behind is set while the database may have due deliveries that the queue lacks. Newer ones must not pass them.
	behind bool
}

// Scheduler holds the queues. It is safe for concurrent use.
type Scheduler[Job any] struct {
	limits Limits

	mutex  sync.Mutex
	queues map[Key]*queue[Job]
	// held counts by host and by tenant, and total over all.
	held    map[Key]int
	total   int
	known   map[string]struct{}
	claimed map[string]struct{}
}

// New makes an empty Scheduler.
func New[Job any](limits Limits) *Scheduler[Job] {
	return &Scheduler[Job]{
		limits: limits, queues: map[Key]*queue[Job]{}, held: map[Key]int{},
		known: map[string]struct{}{}, claimed: map[string]struct{}{},
	}
}

// Offer adds deliveries that have just become due. A queue that is behind leaves them for a search to find.
func (s *Scheduler[Job]) Offer(refs ...Ref) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, ref := range refs {
		s.add(ref)
	}
}

// Found adds a delivery from a search, and reports whether its queue has room for more.
func (s *Scheduler[Job]) Found(ref Ref) (room bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return !s.add(ref).behind
}

func (s *Scheduler[Job]) add(ref Ref) *queue[Job] {
	target := s.queues[ref.Key]
	if target == nil {
		target = &queue[Job]{window: s.limits.resize(0, TimedOut)}
		s.queues[ref.Key] = target
	}
	if _, known := s.known[ref.ID]; !known && !target.behind {
		s.known[ref.ID] = struct{}{}
		target.waiting = append(target.waiting, ref.ID)
		target.behind = len(target.waiting) >= maxWaiting
	}
	return target
}

// BeginSearch returns the queues that a search for due deliveries should skip. It must look for those of all others.
func (s *Scheduler[Job]) BeginSearch() []Key {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	skip := []Key{}
	for key, queue := range s.queues {
		queue.behind = len(queue.waiting) >= enoughWaiting && len(skip) < maxSkipped
		if queue.behind {
			skip = append(skip, key)
		}
	}
	return skip
}

// Pick reserves a place for every waiting delivery that the limits admit, going round the queues. The caller must
// pass them to Start. needsSearch is true if a queue needs a search to go on.
func (s *Scheduler[Job]) Pick() (picked []Ref, needsSearch bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for round := slices.Collect(maps.Keys(s.queues)); len(round) > 0; {
		round = slices.DeleteFunc(round, func(key Key) bool {
			queue := s.queues[key]
			used := usage{queue.held, s.held[key.host()], s.held[key.tenant()], s.total}
			if len(queue.waiting) == 0 || queue.held >= queue.window || !s.limits.admit(used) {
				return true
			}
			picked = append(picked, Ref{queue.waiting[0], key})
			queue.waiting = queue.waiting[1:]
			needsSearch = needsSearch || queue.behind && len(queue.waiting) < enoughWaiting
			s.hold(key, 1)
			return false
		})
	}
	return picked, needsSearch
}

func (s *Scheduler[Job]) hold(key Key, count int) {
	s.queues[key].held += count
	s.total += count
	for _, group := range [...]Key{key.host(), key.tenant()} {
		s.held[group] += count
		if s.held[group] == 0 {
			delete(s.held, group)
		}
	}
}

// Start takes the jobs, by id, of those picked deliveries that could be claimed, and drops the others. It returns the
// jobs to run now. The caller must call Finish after each.
func (s *Scheduler[Job]) Start(picked []Ref, jobs map[string]Job) (run []Job) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := time.Now()
	for _, ref := range picked {
		job, won := jobs[ref.ID]
		if !won {
			delete(s.known, ref.ID)
			s.hold(ref.Key, -1)
			continue
		}
		s.claimed[ref.ID] = struct{}{}
		queue := s.queues[ref.Key]
		queue.ready = append(queue.ready, claim[Job]{ref.ID, job, now})
		if next, ok := s.next(ref.Key); ok {
			run = append(run, next)
		}
	}
	return run
}

// Finish frees the place of a job that has run, and returns its queue's next job to run, if any.
func (s *Scheduler[Job]) Finish(key Key, speed Speed) (next Job, ok bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	queue := s.queues[key]
	queue.running--
	queue.window = s.limits.resize(queue.window, speed)
	s.hold(key, -1)
	return s.next(key)
}

func (s *Scheduler[Job]) next(key Key) (job Job, ok bool) {
	s.returnStale(key)
	queue := s.queues[key]
	if len(queue.ready) == 0 || queue.running >= s.limits.Receiver {
		return job, false
	}
	job, queue.ready = queue.ready[0].job, queue.ready[1:]
	queue.running++
	return job, true
}

// returnStale makes a queue's claimed jobs wait again if they have been ready for too long.
func (s *Scheduler[Job]) returnStale(key Key) {
	queue := s.queues[key]
	if len(queue.ready) == 0 || time.Since(queue.ready[0].at) < maxReadyTime {
		return
	}
	returned := make([]string, len(queue.ready))
	for i, stale := range queue.ready {
		returned[i] = stale.id
		delete(s.claimed, stale.id)
	}
	s.hold(key, -len(returned))
	queue.waiting = slices.Concat(returned, queue.waiting)
	queue.ready = nil
	queue.window = min(queue.window, s.limits.Receiver)
}

// Forget lets a delivery enter again, now that its outcome is stored.
func (s *Scheduler[Job]) Forget(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.known, id)
	delete(s.claimed, id)
}

// Prune gives up stale jobs, drops empty queues, and returns the deliveries whose claims are still needed.
func (s *Scheduler[Job]) Prune() (claimed []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for key, queue := range s.queues {
		s.returnStale(key)
		if queue.held == 0 && len(queue.waiting) == 0 {
			delete(s.queues, key)
		}
	}
	return slices.Collect(maps.Keys(s.claimed))
}

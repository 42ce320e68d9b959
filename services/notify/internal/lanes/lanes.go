// Package lanes decides which due deliveries a replica attempts next. Each receiver has a lane of its own, so one that
// hangs holds up only itself. A delivery waits in its lane, is picked, is claimed in the database, runs, and is
// forgotten once its outcome is stored; until then it cannot enter again. Lanes hold nothing that the database lacks.
package lanes

import (
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// maxWaiting bounds a lane's memory. The rest of its backlog stays in the database.
	maxWaiting = 4096
	// stocked is how many waiting deliveries make it pointless to look for more of a lane's.
	stocked = 32
	// maxStocked keeps the list of such lanes small enough for a query.
	maxStocked = 10_000
	// shelfLife is how long a claimed job may wait to run. After it, its endpoint may have changed or its claim lapsed.
	shelfLife = 2 * time.Second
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

type lane[Job any] struct {
	waiting []string
	ready   []claim[Job]
	// held counts what is picked, ready or running, and window bounds it.
	held, window, running int
	// behind is set while the database may have due deliveries that the lane lacks. Newer ones must not pass them.
	behind bool
}

// Lanes is safe for concurrent use.
type Lanes[Job any] struct {
	limits Limits

	mutex sync.Mutex
	lanes map[Key]*lane[Job]
	// held counts by host and by tenant, and total over all.
	held    map[Key]int
	total   int
	known   map[string]struct{}
	claimed map[string]struct{}
}

// New makes empty Lanes.
func New[Job any](limits Limits) *Lanes[Job] {
	return &Lanes[Job]{
		limits: limits, lanes: map[Key]*lane[Job]{}, held: map[Key]int{}, known: map[string]struct{}{}, claimed: map[string]struct{}{},
	}
}

// Offer adds deliveries that have just become due. A lane that is behind leaves them for a search to find.
func (l *Lanes[Job]) Offer(refs ...Ref) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, ref := range refs {
		l.add(ref)
	}
}

// Found adds a delivery from a search, and reports whether its lane has room for more.
func (l *Lanes[Job]) Found(ref Ref) (room bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return !l.add(ref).behind
}

func (l *Lanes[Job]) add(ref Ref) *lane[Job] {
	target := l.lanes[ref.Key]
	if target == nil {
		target = &lane[Job]{window: l.limits.resize(0, Silent)}
		l.lanes[ref.Key] = target
	}
	if _, known := l.known[ref.ID]; !known && !target.behind {
		l.known[ref.ID] = struct{}{}
		target.waiting = append(target.waiting, ref.ID)
		target.behind = len(target.waiting) >= maxWaiting
	}
	return target
}

// BeginSearch returns the lanes that a search for due deliveries should skip. It must look for those of all others.
func (l *Lanes[Job]) BeginSearch() []Key {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	skip := []Key{}
	for key, lane := range l.lanes {
		if lane.behind = len(lane.waiting) >= stocked && len(skip) < maxStocked; lane.behind {
			skip = append(skip, key)
		}
	}
	return skip
}

// Pick reserves a place for every waiting delivery that the limits admit, one from each lane in turn. The caller must
// pass them to Start. hungry is true if a lane needs a search to go on.
func (l *Lanes[Job]) Pick() (picked []Ref, hungry bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for turn := slices.Collect(maps.Keys(l.lanes)); len(turn) > 0; {
		turn = slices.DeleteFunc(turn, func(key Key) bool {
			lane := l.lanes[key]
			if len(lane.waiting) == 0 || lane.held >= lane.window ||
				!l.limits.admit(usage{lane.held, l.held[key.host()], l.held[key.tenant()], l.total}) {
				return true
			}
			picked, lane.waiting = append(picked, Ref{lane.waiting[0], key}), lane.waiting[1:]
			hungry = hungry || lane.behind && len(lane.waiting) < stocked
			l.hold(key, 1)
			return false
		})
	}
	return picked, hungry
}

func (l *Lanes[Job]) hold(key Key, count int) {
	l.lanes[key].held += count
	l.total += count
	for _, group := range [...]Key{key.host(), key.tenant()} {
		if l.held[group] += count; l.held[group] == 0 {
			delete(l.held, group)
		}
	}
}

// Start takes the jobs, by id, of those picked deliveries that could be claimed, and drops the others. It returns the
// jobs to run now. The caller must call Finish after each.
func (l *Lanes[Job]) Start(picked []Ref, jobs map[string]Job) (run []Job) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	now := time.Now()
	for _, ref := range picked {
		job, won := jobs[ref.ID]
		if !won {
			delete(l.known, ref.ID)
			l.hold(ref.Key, -1)
			continue
		}
		l.claimed[ref.ID] = struct{}{}
		lane := l.lanes[ref.Key]
		lane.ready = append(lane.ready, claim[Job]{ref.ID, job, now})
		if next, ok := l.next(ref.Key); ok {
			run = append(run, next)
		}
	}
	return run
}

// Finish frees the place of a job that has run, and returns its lane's next job to run, if any.
func (l *Lanes[Job]) Finish(key Key, pace Pace) (next Job, ok bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	lane := l.lanes[key]
	lane.running--
	lane.window = l.limits.resize(lane.window, pace)
	l.hold(key, -1)
	return l.next(key)
}

func (l *Lanes[Job]) next(key Key) (job Job, ok bool) {
	l.returnStale(key)
	lane := l.lanes[key]
	if len(lane.ready) == 0 || lane.running >= l.limits.Receiver {
		return job, false
	}
	job, lane.ready = lane.ready[0].job, lane.ready[1:]
	lane.running++
	return job, true
}

// returnStale makes a lane's claimed jobs wait again if they have been ready for too long.
func (l *Lanes[Job]) returnStale(key Key) {
	lane := l.lanes[key]
	if len(lane.ready) == 0 || time.Since(lane.ready[0].at) < shelfLife {
		return
	}
	returned := make([]string, len(lane.ready))
	for i, stale := range lane.ready {
		returned[i] = stale.id
		delete(l.claimed, stale.id)
	}
	l.hold(key, -len(returned))
	lane.waiting, lane.ready, lane.window = slices.Concat(returned, lane.waiting), nil, min(lane.window, l.limits.Receiver)
}

// Forget lets a delivery enter again, now that its outcome is stored.
func (l *Lanes[Job]) Forget(id string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	delete(l.known, id)
	delete(l.claimed, id)
}

// Tidy gives up stale jobs, drops empty lanes, and returns the deliveries whose claims are still needed.
func (l *Lanes[Job]) Tidy() (claimed []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for key, lane := range l.lanes {
		if l.returnStale(key); lane.held == 0 && len(lane.waiting) == 0 {
			delete(l.lanes, key)
		}
	}
	return slices.Collect(maps.Keys(l.claimed))
}

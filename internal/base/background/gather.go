package background

import "sync"

// Gatherer lets callers that come together share one round trip. A lone call runs at once, and those that come
// meanwhile run together next. It is safe for concurrent use.
type Gatherer[Call any] struct {
	most int
	run  func([]Call) error

	mutex sync.Mutex
	// waiting has an entry for each group that is running.
	waiting map[string][]*gathering[Call]
}

// gathering is the calls of one run. err is set when done is closed.
type gathering[Call any] struct {
	calls []Call
	done  chan struct{}
	err   error
}

// NewGatherer makes a Gatherer that passes at most so many calls to each run. run must have a deadline.
func NewGatherer[Call any](most int, run func([]Call) error) *Gatherer[Call] {
	return &Gatherer[Call]{most: most, run: run, waiting: map[string][]*gathering[Call]{}}
}

// Do returns the error of the run that had the call. That run starts after Do was called. Calls of different groups
// neither share a run nor wait for each other.
func (g *Gatherer[Call]) Do(group string, call Call) error {
	g.mutex.Lock()
	queue, running := g.waiting[group]
	if len(queue) == 0 || len(queue[len(queue)-1].calls) == g.most {
		queue = append(queue, &gathering[Call]{done: make(chan struct{})})
		g.waiting[group] = queue
	}
	joined := queue[len(queue)-1]
	joined.calls = append(joined.calls, call)
	g.mutex.Unlock()
	if !running {
		go g.runAll(group)
	}
	<-joined.done
	return joined.err
}

func (g *Gatherer[Call]) runAll(group string) {
	for next := g.take(group); next != nil; next = g.take(group) {
		g.runOne(next)
	}
}

func (g *Gatherer[Call]) runOne(next *gathering[Call]) {
	defer close(next.done)
	defer Recover(&next.err)
	next.err = g.run(next.calls)
}

// take returns nil when the group has no more calls, and then the group no longer counts as running.
func (g *Gatherer[Call]) take(group string) *gathering[Call] {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	queue := g.waiting[group]
	if len(queue) == 0 {
		delete(g.waiting, group)
		return nil
	}
	next := queue[0]
	queue[0] = nil
	g.waiting[group] = queue[1:]
	return next
}

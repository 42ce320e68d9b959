package background

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// linger makes requests that come fifty times a second count as one stretch of use.
	linger = 20 * time.Millisecond
	// wayPause is about twice what a worker does between two calls of GiveWay.
	wayPause = time.Millisecond
)

// Foreground makes heavy work leave most of the processors to the same process's requests while there are any. The
// system's priorities cannot do that: a starved thread would hold up the garbage collector, and with it every request.
type Foreground struct {
	made   time.Time
	active atomic.Int64
	// busyUntil is counted from made.
	busyUntil atomic.Int64
	turns     chan struct{}
}

// NewForeground makes a Foreground that is idle.
func NewForeground() *Foreground {
	return &Foreground{made: time.Now(), turns: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
}

// Serve runs a request.
func (f *Foreground) Serve(request func() error) error {
	f.active.Add(1)
	defer func() {
		f.busyUntil.Store(int64(time.Since(f.made) + linger))
		f.active.Add(-1)
	}()
	return request()
}

// GiveWay is called by each of some workers between short pieces of work. If there are requests and too few processors
// for both, it pauses the workers in turn, and reports that it did. The work slows down but never stops.
func (f *Foreground) GiveWay(workers int) bool {
	if idle := f.active.Load() == 0 && int64(time.Since(f.made)) >= f.busyUntil.Load(); idle || 2*workers <= runtime.GOMAXPROCS(0) {
		return false
	}
	f.turns <- struct{}{}
	time.Sleep(wayPause)
	<-f.turns
	return true
}

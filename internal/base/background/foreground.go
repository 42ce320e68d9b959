package background

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// linger makes requests that come fifty times a second count as continuous use.
	linger = 20 * time.Millisecond
	// workerPause is about twice what a worker does between two calls of GiveWay.
	workerPause = time.Millisecond
)

// Foreground makes heavy work leave most of the processors to the same process's requests while there are any. The
// system's priorities cannot do that: a starved thread would hold up the garbage collector, and with it every request.
type Foreground struct {
	made   time.Time
	active atomic.Int64
	// busyUntil is counted from made.
	busyUntil atomic.Int64
	// pausing has a slot for each worker that may pause at one time. The others wait for a slot.
	pausing chan struct{}
}

// NewForeground makes a Foreground that is idle.
func NewForeground() *Foreground {
	return &Foreground{made: time.Now(), pausing: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/2))}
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
// for both, it pauses the workers one after another, and reports that it did. The work slows down but never stops.
func (f *Foreground) GiveWay(workers int) bool {
	idle := f.active.Load() == 0 && int64(time.Since(f.made)) >= f.busyUntil.Load()
	if idle || 2*workers <= runtime.GOMAXPROCS(0) {
		return false
	}
	f.pausing <- struct{}{}
	time.Sleep(workerPause)
	<-f.pausing
	return true
}

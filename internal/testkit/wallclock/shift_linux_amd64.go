package wallclock

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// Supported tells whether SetOffset works on this system.
const Supported = true

// offsetSeconds is read by the assembly code.
var offsetSeconds atomic.Int64

// intercept redirects the runtime's pointer. It returns false if the kernel gave the runtime none.
func intercept() bool

var interceptOnce = sync.OnceValue(intercept)

// SetOffset puts time.Now ahead of the true time by offset, in whole seconds.
func SetOffset(offset time.Duration) error {
	if !interceptOnce() {
		return errors.New("the clock cannot be moved, as the kernel has no vDSO")
	}
	offsetSeconds.Store(int64(offset / time.Second))
	return nil
}

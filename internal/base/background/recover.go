package background

import (
	"fmt"
	"runtime/debug"
)

// Recover, when deferred, turns a panic into an error. A stored document that was changed from outside can cause one,
// and must fail only the work that touches it, not every instance in turn.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
	}
}

//go:build !(linux && amd64)

package wallclock

import (
	"errors"
	"time"
)

// Supported tells whether SetOffset works on this system.
const Supported = false

// SetOffset always fails on this system.
func SetOffset(time.Duration) error {
	return errors.New("the clock can be moved only on Linux on x86-64")
}

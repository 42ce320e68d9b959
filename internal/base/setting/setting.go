// Package setting makes the errors for bad settings, so that each names its variable and its value.
package setting

import (
	"fmt"
	"time"
)

// AtLeast is the error, if any, of a variable whose value may not be under least.
func AtLeast[Value int | int64 | time.Duration](variable string, value, least Value) error {
	if value < least {
		return fmt.Errorf("%s is %v; it must be at least %v", variable, value, least)
	}
	return nil
}

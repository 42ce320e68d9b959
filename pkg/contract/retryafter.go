package contract

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads the Retry-After header, which gives seconds or a date. It is 0 if the header is missing or invalid,
// or if the date has passed.
func RetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	// For a number past its range, ParseUint returns its largest value, which a Duration can still hold.
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(text); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

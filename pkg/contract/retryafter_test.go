package contract

import (
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryAfterReadsSecondsAndDates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := func(from time.Duration) string { return time.Now().Add(from).UTC().Format(http.TimeFormat) }
		for text, want := range map[string]time.Duration{
			"7":                     7 * time.Second,
			"999999999999999999999": math.MaxUint32 * time.Second,
			date(time.Hour):         time.Hour,
			date(-time.Hour):        0,
			"":                      0,
			"-1":                    0,
			"soon":                  0,
		} {
			if got := RetryAfter(http.Header{"Retry-After": {text}}); got != want {
				t.Errorf("%q gives %s, want %s", text, got, want)
			}
		}
	})
}

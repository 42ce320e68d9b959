package sender

import (
	"math/rand/v2"
	"time"
)

// jitterShare lets a wait be longer by up to one part in this many.
const jitterShare = 5

// Wait is how long to wait after a failed attempt. The receiver's Retry-After can lengthen the planned wait, up to
// longest. A random part keeps the retries of many senders apart.
func (a Answer) Wait(planned, longest time.Duration) time.Duration {
	wait := max(planned, min(a.RetryAfter, longest))
	return wait + rand.N(wait/jitterShare+1)
}

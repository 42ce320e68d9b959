package httpapi

import (
	"math"
	"net/http"
	"strconv"
	"sync"

	"golang.org/x/time/rate"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// rateLimits keeps a token bucket for each tenant, one second deep, in this instance alone.
type rateLimits struct {
	perSecond int
	mutex     sync.Mutex
	buckets   map[string]*rate.Limiter
}

func newRateLimits(perSecond int) *rateLimits {
	return &rateLimits{perSecond: perSecond, buckets: map[string]*rate.Limiter{}}
}

func (l *rateLimits) take(header http.Header, tenant string) error {
	if l.perSecond == 0 {
		return nil
	}
	l.mutex.Lock()
	bucket := l.buckets[tenant]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond)
		l.buckets[tenant] = bucket
	}
	allowed := bucket.Allow()
	left := bucket.Tokens()
	l.mutex.Unlock()

	header.Set("X-RateLimit-Limit", strconv.Itoa(l.perSecond))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(int(left)))
	header.Set("X-RateLimit-Reset", strconv.Itoa(int(math.Ceil(1-left/float64(l.perSecond)))))
	if !allowed {
		return contract.Errorf(contract.CodeRateLimited, "The tenant is over its limit of %d requests a second.", l.perSecond)
	}
	return nil
}

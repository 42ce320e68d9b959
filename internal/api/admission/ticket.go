package admission

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// OrderBytes is the memory for one order of the largest size, as stored and as JSON.
	OrderBytes = 2 * (contract.MaxOrderBytes + contract.MaxEntryBytes)
	// maxReplyBytes is the most that MongoDB sends in one reply.
	maxReplyBytes = 16 * mib
	// largeReadBytes is well above a page of 1,000 usual orders.
	largeReadBytes = 2 * mib
)

var refusals = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "orderfeed_admission_refusals_total", Help: "Work that found no room in time, by the limit that it reached.",
}, []string{"limit"})

// The series start at 0, so that the first refusal shows as an increase.
func init() {
	for _, limit := range limits {
		refusals.WithLabelValues(limit.label)
	}
}

// Ticket is what one piece of work holds. Only one goroutine may use it at a time, and it must be closed.
type Ticket struct {
	control  *Control
	tenant   string
	waitLeft time.Duration
	held     [resourceCount]int64
}

// Another makes an empty Ticket of the same tenant, for work that has its own lifetime and may wait for maxWait.
func (t *Ticket) Another(maxWait time.Duration) *Ticket {
	return &Ticket{control: t.control, tenant: t.tenant, waitLeft: maxWait}
}

// Take adds to what the Ticket holds. It waits for room, and fails with RATE_LIMITED when its time to wait is used up.
func (t *Ticket) Take(ctx context.Context, resource Resource, amount int64) error {
	return t.take(ctx, resource, amount, t.waitLeft)
}

// TakeNow is Take without the wait.
func (t *Ticket) TakeNow(resource Resource, amount int64) error {
	return t.take(context.Background(), resource, amount, 0)
}

func (t *Ticket) take(ctx context.Context, resource Resource, amount int64, maxWait time.Duration) error {
	taken, waited := t.control.pools[resource].take(ctx, t.tenant, amount, maxWait)
	t.waitLeft -= waited
	if taken {
		t.held[resource] += amount
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	refusals.WithLabelValues(limits[resource].label).Inc()
	return contract.Errorf(contract.CodeRateLimited,
		"The tenant is using its whole share of this server's limit on %s. Try again, or send less at once.",
		limits[resource].description)
}

// Set replaces an estimate by the real amount. That may pass the limit, and then later work waits.
func (t *Ticket) Set(resource Resource, amount int64) {
	if amount != t.held[resource] {
		t.control.pools[resource].adjust(t.tenant, amount-t.held[resource])
		t.held[resource] = amount
	}
}

// BeginRead takes Memory for one read of at most so many rows. The size of a read is known only afterwards, so it takes
// the most that the read can need. The read also counts as LargeWork if the tenant's last one was large.
func (t *Ticket) BeginRead(ctx context.Context, rows int) error {
	if _, large := t.control.largeReaders.Load(t.tenant); large && t.held[LargeWork] == 0 {
		if err := t.Take(ctx, LargeWork, 1); err != nil {
			return err
		}
	}
	return t.Take(ctx, Memory, min(int64(rows+1)*OrderBytes, maxReplyBytes))
}

// NoteRead records how many bytes a read returned, for the tenant's next BeginRead.
func (t *Ticket) NoteRead(bytes int) {
	if bytes > largeReadBytes {
		t.control.largeReaders.Store(t.tenant, true)
	} else if bytes > 0 {
		t.control.largeReaders.Delete(t.tenant)
	}
}

// Sending says that the work is done, and that only its result is left, as so many bytes of the resource kept. A caller
// that reads slowly then holds nothing that processing needs.
func (t *Ticket) Sending(kept Resource, bytes int) {
	t.Set(kept, int64(bytes))
	for _, resource := range [...]Resource{SlowQueries, LargeWork, Memory} {
		if resource != kept {
			t.Set(resource, 0)
		}
	}
}

// Close gives back all that the Ticket holds. The Ticket may be used again.
func (t *Ticket) Close() {
	for resource := range resourceCount {
		t.Set(resource, 0)
	}
}

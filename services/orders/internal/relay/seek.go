package relay

import (
	"context"
	"fmt"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// tenantMessages finds a tenant's events among the messages of all tenants. NATS knows only its own sequence, but the
// tenant's sequences rise with it.
type tenantMessages struct {
	broker *broker
	tenant string
	// epoch is that of the tenant's present history, and last its last message, which belongs to that history.
	epoch int64
	last  stored
	// previous is what from returned last. The next search usually ends soon after it.
	previous stored
}

func (t *tenantMessages) subjects() string { return contract.SubjectPrefix + t.tenant + ".>" }

// rank is a message's sequence in the tenant's present history. Messages of earlier histories come first, with 0.
func (t *tenantMessages) rank(message stored) int64 {
	if position, _ := message.position(t.tenant); position.Epoch == t.epoch {
		return position.Sequence
	}
	return 0
}

// next returns the tenant's first relayed message from a stream sequence on, or else its last one.
func (t *tenantMessages) next(ctx context.Context, from uint64) (stored, error) {
	for from < t.last.sequence {
		message, err := t.broker.find(ctx, lookup{Sequence: from, NextOn: t.subjects()})
		if err != nil {
			return stored{}, fmt.Errorf("read the stream from message %d: %w", from, err)
		}
		if message.sequence == 0 || message.sequence >= t.last.sequence {
			break
		}
		if _, relayed := message.position(t.tenant); relayed {
			return message, nil
		}
		from = message.sequence + 1
	}
	return t.last, nil
}

// from returns the first message whose rank is the sequence or more, or else the last one.
//
// Each probe makes NATS load a block from disk. So every other probe assumes that the tenant's events are spread evenly,
// which is often right at once, and the others halve the range.
func (t *tenantMessages) from(ctx context.Context, sequence int64) (stored, error) {
	var before stored
	if t.rank(t.previous) < sequence {
		before = t.previous
	}
	// The tenant has no message from end up to found.
	found, end := t.last, t.last.sequence
	for halve := false; t.rank(found) > sequence && before.sequence+1 < end; halve = !halve {
		share := 0.5
		if !halve {
			share = float64(sequence-t.rank(before)) / float64(t.rank(found)-t.rank(before))
		}
		probe := before.sequence + uint64(share*float64(end-before.sequence)+0.5)
		probe = min(max(probe, before.sequence+1), end-1)
		message, err := t.next(ctx, probe)
		if err != nil {
			return stored{}, err
		}
		if t.rank(message) < sequence {
			before = message
		} else {
			found, end = message, probe
		}
	}
	t.previous = found
	return found, nil
}

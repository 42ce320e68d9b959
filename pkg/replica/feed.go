package replica

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxIdlePages is how many pages in a row may promise more and bring nothing new.
	maxIdlePages = 10
	// saveInterval is how often a follower saves its Run, so that readers of the target can see its lag.
	saveInterval = 5 * time.Second
	// commitBytes of events make a commit large enough that its cost no longer matters.
	commitBytes = 8 << 20
	// eventOverhead is about what an event takes in memory besides its order.
	eventOverhead = 400
)

// catchUp applies the feed up to the server's present head, checks the running digest, and returns that head.
func (s *syncer) catchUp(ctx context.Context) (contract.HeadState, error) {
	s.journal.enter(PhaseCatchingUp)
	asked := time.Now()
	head, err := s.sdk.OrderDigest(ctx)
	if err != nil {
		return head, err
	}
	if head.FeedCursor != s.at.Cursor {
		if err := s.applyUntil(ctx, head); err != nil {
			return head, err
		}
	}
	if s.at.State != head.State {
		return head, differs("its running digest", s.at.State, head.State)
	}
	// A walk does not tell its sequence, and a newer server may write the same position as a different cursor.
	if s.at.Sequence != head.Sequence || s.at.Cursor != head.FeedCursor {
		next := s.at
		next.Sequence, next.Cursor = head.Sequence, head.FeedCursor
		if _, err := s.write(ctx, Apply, nil, next); err != nil {
			return head, err
		}
	}
	s.reloads = 0
	s.journal.current(asked)
	return head, nil
}

func (s *syncer) applyUntil(ctx context.Context, head contract.HeadState) error {
	batches := ahead(ctx, 1, func(ctx context.Context) iter.Seq2[client.EventBatch, error] {
		return joinFullPages(s.sdk.ChangeBatches(ctx, client.FeedQuery{Cursor: s.at.Cursor, Until: head.FeedCursor}))
	})
	idle := 0
	for batch, err := range batches {
		if err != nil {
			return err
		}
		if len(batch.Events) > 0 {
			s.journal.expect(head.Sequence - int64(batch.Events[0].Sequence) + 1)
		}
		before := s.at.Sequence
		if err := s.apply(ctx, batch); err != nil {
			return err
		}
		idle++
		if s.at.Sequence > before {
			idle = 0
		}
		if idle == maxIdlePages {
			break
		}
	}
	// After a walk the sequence is unknown until an event tells it.
	if s.at.Sequence < head.Sequence && (s.at.Sequence > 0 || s.at.State != head.State) {
		return fmt.Errorf("%w: the feed brings nothing after sequence %d, though the server is at %d",
			ErrStalled, s.at.Sequence, head.Sequence)
	}
	return nil
}

// joinFullPages makes larger batches while the replica is far behind.
func joinFullPages(pages iter.Seq2[client.EventBatch, error]) iter.Seq2[client.EventBatch, error] {
	return func(yield func(client.EventBatch, error) bool) {
		var joined client.EventBatch
		bytes := 0
		for page, err := range pages {
			if err != nil {
				if len(joined.Events) == 0 || yield(joined, nil) {
					yield(client.EventBatch{}, err)
				}
				return
			}
			joined = client.EventBatch{Events: append(joined.Events, page.Events...), Cursor: page.Cursor, HasMore: page.HasMore}
			for _, event := range page.Events {
				bytes += len(event.Data) + eventOverhead
			}
			if page.HasMore && len(page.Events) == contract.MaxPageLimit && bytes < commitBytes {
				continue
			}
			if !yield(joined, nil) {
				return
			}
			joined, bytes = client.EventBatch{}, 0
		}
	}
}

// follow applies live events. It returns nil when the stream is idle though the server has moved on, so that catchUp
// can tell a race from a stall.
func (s *syncer) follow(ctx context.Context) error {
	s.journal.enter(PhaseFollowing)
	var saved time.Time
	for batch, err := range s.sdk.FollowBatches(ctx, client.FeedQuery{Cursor: s.at.Cursor}) {
		if err != nil {
			return err
		}
		before := s.at.Sequence
		s.journal.expect(int64(len(batch.Events)))
		if err := s.apply(ctx, batch); err != nil {
			return err
		}
		if err := s.scrub(ctx); err != nil {
			return err
		}
		if s.at.Sequence == before {
			asked := time.Now()
			if head, err := s.sdk.OrderDigest(ctx); err != nil || head.Sequence != s.at.Sequence {
				return err
			}
			s.journal.current(asked)
		}
		if time.Since(saved) >= saveInterval {
			saved = time.Now()
			if err := s.target.SaveRun(ctx, s.journal.record(func(*Run) {})); err != nil {
				return err
			}
		}
	}
	return nil
}

// apply commits the batch's new events, if they lead to the digest that the last of them carries.
func (s *syncer) apply(ctx context.Context, batch client.EventBatch) error {
	if len(batch.Events) == 0 {
		return nil
	}
	next := s.at
	records := make([]Record, 0, len(batch.Events))
	var at time.Time
	for _, event := range batch.Events {
		if int64(event.Sequence) <= next.Sequence {
			continue
		}
		next.Cursor, next.Sequence = event.Cursor, int64(event.Sequence)
		next.State.Digest = event.Digest
		at = event.Time.Time
		switch event.Type {
		case contract.EventOrderCreated, contract.EventOrderUpdated, contract.EventOrderDeleted:
			record, err := parseRecord(string(event.Data))
			if err != nil {
				return fmt.Errorf("event %d: %w", event.Sequence, err)
			}
			record.Deleted = event.Type == contract.EventOrderDeleted
			records = append(records, record)
		}
	}
	if next.Sequence > s.at.Sequence {
		if _, err := s.write(ctx, Apply, records, next); err != nil {
			return err
		}
		s.journal.current(at)
	}
	s.journal.record(func(run *Run) {
		run.Pages++
		run.Read += int64(len(batch.Events))
		run.Unchanged += int64(len(batch.Events) - len(records))
	})
	return nil
}

// write commits records with the checkpoint next, whose digest they must lead to. It works out next's count.
func (s *syncer) write(ctx context.Context, write WriteFunc, records []Record, next Checkpoint) (Outcome, error) {
	var outcome Outcome
	err := s.target.Update(ctx, func(tx Tx) (_ Checkpoint, err error) {
		outcome, err = write(ctx, tx, records)
		if err != nil {
			return next, err
		}
		if digest := s.at.State.Digest + outcome.Delta.Digest; digest != next.State.Digest {
			return next, fmt.Errorf("%w: at sequence %d its running digest would be %s, not %s",
				ErrDiverged, next.Sequence, digest, next.State.Digest)
		}
		next.State.Count = s.at.State.Count + outcome.Delta.Count
		return next, nil
	})
	if err != nil {
		return Outcome{}, err
	}
	s.committed(next, outcome.Counts)
	return outcome, nil
}

func differs(what string, got, want contract.State) error {
	return fmt.Errorf("%w: %s is %s of %d orders, not %s of %d",
		ErrDiverged, what, got.Digest, got.Count, want.Digest, want.Count)
}

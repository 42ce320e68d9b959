package relay

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// startOver deals with a tenant whose place in the stream is gone from the database. Usually its subscribers get a
// feed.reset. But if the stream shows a restore that nobody has announced, the tenant first gets a new history, which
// also reaches those who poll with updatedSince. The next round then announces that.
func (s *publishSession) startOver(ctx context.Context, head orderstore.Head, at progress) (delivery, error) {
	restored, err := s.showsRestore(ctx, head, at)
	if err != nil {
		return delivery{}, err
	}
	if restored {
		s.log.Warn("the NATS stream has events that the database lacks, as after a restore; starting a new history", "tenant", head.Tenant)
		return delivery{after: at}, s.store.Reset(ctx, head)
	}
	at.Position = head.PositionOf(head.Floor)
	at.LastReset = at.Position
	return delivery{events: []changes.Event{changes.ResetEvent(head)}, after: at}, nil
}

// showsRestore tells whether the stream, which stands at a position that the head does not hold, is from the database's
// future rather than from its past.
func (s *publishSession) showsRestore(ctx context.Context, head orderstore.Head, at progress) (bool, error) {
	if at.Epoch == head.Epoch.ID {
		return at.Sequence >= head.Floor.Sequence, nil
	}
	if !head.Epoch.Reset {
		return true, nil
	}
	if lacked, err := s.backupLacked(ctx, head, at); lacked || err != nil {
		return lacked, err
	}
	// The notes were restored with the orders. If they know of this reset, the stream has moved on to another since.
	note, err := s.notes.of(ctx, head.Tenant)
	return note.Epoch == head.Epoch.ID && note.Stream == at.Stream && note.StreamSequence < at.StreamSequence, err
}

// backupLacked tells whether the tenant has come back as a new one. A new head dates from the last reset of all tenants.
// If the stream's message from another history is later than that, the reset was not for this restore.
func (s *publishSession) backupLacked(ctx context.Context, head orderstore.Head, at progress) (bool, error) {
	if head.Epoch.Start > 0 || at.Stream != s.chain.streamID() {
		return false, nil
	}
	blank, err := s.store.BlankHead(ctx)
	if err != nil || !head.TombstonesSince.Equal(blank.TombstonesSince) {
		return false, err
	}
	last, err := s.broker.find(ctx, lookup{Sequence: at.StreamSequence})
	return last.time.After(blank.TombstonesSince), err
}

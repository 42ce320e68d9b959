package client

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const changesPath = "/v1/changes"

// Start is a place to begin reading the feed without a cursor.
type Start string

// The places to begin.
const (
	StartOldest Start = "oldest" // whatever is still retained
	StartNow    Start = "now"
)

// FeedQuery chooses a stretch of the feed. The zero value reads from the very beginning.
type FeedQuery struct {
	// Cursor is the position after which to read. It overrides Start.
	Cursor string
	Start  Start
	// Until is the position of the last event to read.
	Until string
	// Limit is the size of a page, as in Paging.
	Limit int
	// Wait is how long to wait for a first event when there is none, up to a minute.
	Wait time.Duration
}

func (q FeedQuery) values() url.Values {
	return Paging{Limit: q.Limit, Cursor: q.Cursor}.query(map[string]string{
		"start": when(q.Cursor == "", string(q.Start)), "until": q.Until, "wait": number(int((q.Wait + time.Second - 1) / time.Second)),
	})
}

// EventBatch is a run of consecutive events, whose Data is each order's unchanged bytes. It may be empty.
type EventBatch struct {
	Events []contract.Event
	// Cursor is the position after the batch. Store it with the effects of the events, and resume from it.
	Cursor string
	// HasMore says that the reader has yet to catch up. It is false on a live stream.
	HasMore bool
}

func eventBatch(page contract.Page[contract.Event]) EventBatch {
	return EventBatch{Events: page.Items, Cursor: *cmp.Or(page.Page.NextCursor, new("")), HasMore: page.Page.HasMore}
}

func (b EventBatch) events() []contract.Event { return b.Events }

// ListChanges reads one page of the feed.
func (c *Client) ListChanges(ctx context.Context, q FeedQuery) (EventBatch, error) {
	page, err := get[contract.Page[contract.Event]](ctx, c, changesPath, q.values())
	return eventBatch(page), err
}

// Changes yields events up to q.Until or, without it, at least every write acknowledged before it began. A position
// that is gone is contract.CodeCursorExpired: load a new snapshot.
func (c *Client) Changes(ctx context.Context, q FeedQuery) iter.Seq2[contract.Event, error] {
	return flatten(c.ChangeBatches(ctx, q), EventBatch.events)
}

// ChangeBatches is Changes a page at a time. It yields at least one batch or an error.
func (c *Client) ChangeBatches(ctx context.Context, q FeedQuery) iter.Seq2[EventBatch, error] {
	return func(yield func(EventBatch, error) bool) {
		for page, err := range pages[contract.Event](ctx, c, changesPath, q.values()) {
			if !yield(eventBatch(page), err) {
				return
			}
		}
	}
}

// Follow catches up as Changes does, then yields events as they happen. It reconnects from its position when the stream
// breaks or falls silent. It ends at q.Until, or with an error: the context's, or one that retries could not mend.
func (c *Client) Follow(ctx context.Context, q FeedQuery) iter.Seq2[contract.Event, error] {
	return flatten(c.FollowBatches(ctx, q), EventBatch.events)
}

// FollowBatches is Follow with the events that arrived together in one batch. A heartbeat gives an empty batch.
func (c *Client) FollowBatches(ctx context.Context, q FeedQuery) iter.Seq2[EventBatch, error] {
	return sequence(func(emit func(EventBatch) error) error {
		// Paging first also turns Start into a cursor, so that a reconnection skips nothing.
		var cursor string
		for batch, err := range c.ChangeBatches(ctx, q) {
			if err != nil {
				return err
			}
			if err := emit(batch); err != nil {
				return err
			}
			cursor = batch.Cursor
		}
		if q.Until != "" {
			return nil
		}
		return c.retry(ctx, func(progressed func()) error {
			return c.streamChanges(ctx, cursor, func(batch EventBatch) error {
				progressed()
				cursor = batch.Cursor
				return emit(batch)
			})
		})
	})
}

func (c *Client) streamChanges(ctx context.Context, cursor string, emit func(EventBatch) error) error {
	var events []contract.Event
	flush := func() error {
		batch := EventBatch{Events: events, Cursor: cursor}
		events = nil
		return emit(batch)
	}
	return c.stream(ctx, changesPath, url.Values{"cursor": {cursor}}, func(message []byte, more bool) error {
		var event contract.Event
		if err := decode(message, &event); err != nil {
			return err
		}
		if event.Type == contract.MessageError {
			if len(events) == 0 {
				return decodeError(message)
			}
			return cmp.Or[error](flush(), decodeError(message))
		}
		cursor = cmp.Or(event.Cursor, cursor)
		if event.Type != contract.MessageHeartbeat {
			events = append(events, event)
		}
		if more {
			return nil
		}
		return flush()
	})
}

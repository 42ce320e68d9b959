package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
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

// FeedQuery chooses a range of the feed. The zero value reads from the very beginning.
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
		"start": when(q.Cursor == "", string(q.Start)), "until": q.Until,
		"wait": number(int((q.Wait + time.Second - 1) / time.Second)),
	})
}

// EventRun is a run of consecutive events. It may be empty.
type EventRun[Event any] struct {
	Events []Event
	// Cursor is the position after the run. Store it with the effects of the events, and resume from it.
	Cursor string
	// HasMore says that the reader has yet to catch up. It is false on a live stream.
	HasMore bool
}

// EventBatch holds decoded events, whose Data is each order's unchanged bytes.
type EventBatch = EventRun[contract.Event]

// RawEventBatch holds each event in the bytes that the server wrote.
type RawEventBatch = EventRun[json.RawMessage]

func eventRun[Event any](page contract.Page[Event]) EventRun[Event] {
	return EventRun[Event]{Events: page.Items, Cursor: *cmp.Or(page.Page.NextCursor, new("")), HasMore: page.Page.HasMore}
}

func (r EventRun[Event]) events() []Event { return r.Events }

// ListChanges reads one page of the feed.
func (c *Client) ListChanges(ctx context.Context, q FeedQuery) (EventBatch, error) {
	page, err := get[contract.Page[contract.Event]](ctx, c, changesPath, q.values())
	return eventRun(page), err
}

// Changes yields events up to q.Until or, without it, at least every write acknowledged before it began. A position
// that is gone is contract.CodeCursorExpired: load a new snapshot.
func (c *Client) Changes(ctx context.Context, q FeedQuery) iter.Seq2[contract.Event, error] {
	return flatten(c.ChangeBatches(ctx, q), EventBatch.events)
}

// ChangeBatches is Changes a page at a time. It yields at least one batch or an error.
func (c *Client) ChangeBatches(ctx context.Context, q FeedQuery) iter.Seq2[EventBatch, error] {
	return changes[contract.Event](ctx, c, q)
}

// ChangeBatchesRaw is ChangeBatches without decoding.
func (c *Client) ChangeBatchesRaw(ctx context.Context, q FeedQuery) iter.Seq2[RawEventBatch, error] {
	return changes[json.RawMessage](ctx, c, q)
}

// Follow catches up as Changes does, then yields events as they happen. It reconnects from its position when the stream
// breaks or falls silent. It ends at q.Until, or with an error: the context's, or one that retries could not get past.
func (c *Client) Follow(ctx context.Context, q FeedQuery) iter.Seq2[contract.Event, error] {
	return flatten(c.FollowBatches(ctx, q), EventBatch.events)
}

// FollowBatches is Follow with the events that arrived together in one batch. A heartbeat gives an empty batch.
func (c *Client) FollowBatches(ctx context.Context, q FeedQuery) iter.Seq2[EventBatch, error] {
	return follow(ctx, c, q, readEvent)
}

// FollowBatchesRaw is FollowBatches without decoding.
func (c *Client) FollowBatchesRaw(ctx context.Context, q FeedQuery) iter.Seq2[RawEventBatch, error] {
	return follow(ctx, c, q, readRawEvent)
}

func changes[Event any](ctx context.Context, c *Client, q FeedQuery) iter.Seq2[EventRun[Event], error] {
	return func(yield func(EventRun[Event], error) bool) {
		for page, err := range pages[Event](ctx, c, changesPath, q.values()) {
			if !yield(eventRun(page), err) {
				return
			}
		}
	}
}

// messageReader decodes a message of the stream in one pass. Every message has a heartbeat's fields, and they tell
// whether it is an event.
type messageReader[Event any] func(message []byte) (Event, contract.Heartbeat, error)

func readEvent(message []byte) (event contract.Event, envelope contract.Heartbeat, err error) {
	err = decode(message, &event)
	return event, contract.Heartbeat{Type: string(event.Type), Cursor: event.Cursor}, err
}

func readRawEvent(message []byte) (event json.RawMessage, envelope contract.Heartbeat, err error) {
	err = decode(message, &envelope)
	return bytes.Clone(bytes.TrimSpace(message)), envelope, err
}

func follow[Event any](ctx context.Context, c *Client, q FeedQuery, read messageReader[Event]) iter.Seq2[EventRun[Event], error] {
	return sequence(func(emit func(EventRun[Event]) error) error {
		// Paging first also turns Start into a cursor, so that a reconnection skips nothing.
		var cursor string
		for batch, err := range changes[Event](ctx, c, q) {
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
			return streamChanges(ctx, c, cursor, read, func(batch EventRun[Event]) error {
				progressed()
				cursor = batch.Cursor
				return emit(batch)
			})
		})
	})
}

func streamChanges[Event any](
	ctx context.Context, c *Client, cursor string, read messageReader[Event], emit func(EventRun[Event]) error,
) error {
	var events []Event
	flush := func() error {
		batch := EventRun[Event]{Events: events, Cursor: cursor}
		events = nil
		return emit(batch)
	}
	return c.stream(ctx, changesPath, url.Values{"cursor": {cursor}}, func(message []byte, more bool) error {
		event, envelope, err := read(message)
		if err != nil {
			return err
		}
		switch envelope.Type {
		case contract.MessageError:
			if len(events) == 0 {
				return decodeError(message)
			}
			return cmp.Or[error](flush(), decodeError(message))
		case contract.MessageHeartbeat:
		default:
			events = append(events, event)
		}
		cursor = cmp.Or(envelope.Cursor, cursor)
		if more {
			return nil
		}
		return flush()
	})
}

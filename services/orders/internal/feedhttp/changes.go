package feedhttp

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	startOldest = "oldest"
	startNow    = "now"
	// maxWait is the longest long poll.
	maxWait = time.Minute
)

// query is what a request asks of the feed.
type query struct {
	tenant string
	// start counts only without a cursor.
	cursor, until *orderstore.Position
	start         string
	limit         int
	wait          time.Duration
	count         bool
	// streams is false for a page or a long poll.
	streams bool
}

func parseQuery(r *httpapi.Request) (q query, err error) {
	q = query{
		tenant: r.Caller.Tenant, limit: paging.Limit(r), count: r.Query.Bool("count", false),
		start: input.Param(r.Query, "start", "", input.OneOf(startOldest, startNow)),
		wait:  input.Param(r.Query, "wait", 0, parseWait),
	}
	field, cursor, until := "cursor", r.Query.Text("cursor"), r.Query.Text("until")
	if err := r.Query.Err(); err != nil {
		return q, err
	}
	// A browser reconnects to the address that it began with.
	if resumed := r.Header.Get("Last-Event-ID"); resumed != "" {
		field, cursor = "Last-Event-ID", resumed
	}
	q.cursor, err = parseCursor(q.tenant, field, cursor)
	if err != nil {
		return q, err
	}
	if q.cursor != nil {
		q.start = ""
	}
	q.until, err = parseCursor(q.tenant, "until", until)
	return q, err
}

func parseWait(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(seconds) || seconds < 0 || seconds > maxWait.Seconds() {
		return 0, fmt.Errorf("must be a number of seconds from 0 to %.0f", maxWait.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

func parseCursor(tenant, field, cursor string) (*orderstore.Position, error) {
	if cursor == "" {
		return nil, nil
	}
	position, err := orderstore.ParseCursor(tenant, cursor)
	if err != nil {
		return nil, contract.FieldError(contract.CodeInvalidCursor, contract.Detail{Field: field, Reason: err.Error()})
	}
	return &position, nil
}

// clip cuts a limit so that a read from the position stops at until.
func (q query) clip(after orderstore.Position, limit int) int {
	if q.until == nil {
		return limit
	}
	return int(max(0, min(int64(limit), q.until.Sequence-after.Sequence)))
}

// left is how many more events were there to return when the batch was read.
func (q query) left(read changes.Batch) int64 {
	last := read.Head
	if q.until != nil {
		last = q.until.Sequence
	}
	return max(0, last-read.End().Sequence)
}

// list answers GET /v1/changes.
func (f *Feed) list(w http.ResponseWriter, r *httpapi.Request) error {
	q, err := parseQuery(r)
	if err != nil {
		return err
	}
	media := r.StreamType()
	if media != "" {
		q.streams, q.limit = true, changes.FirstLimit
	}
	// Like any short request, the first read may finish while the server drains.
	ctx, cancel := background.Grace(r.Context(), changes.ReadTimeout)
	defer cancel()
	first := f.newRead(q, r.Ticket.Another(admission.MaxWait))
	defer first.release()
	read, err := f.readFirst(ctx, q, first)
	if err != nil {
		return err
	}
	if q.streams {
		r.Stream(w, media, func(stream *httpapi.Stream) error {
			// The stream may last for days, and must not keep its first events alive.
			batch := read
			read = changes.Batch{}
			return (&sender{feed: f, query: q, ticket: r.Ticket, stream: stream}).run(r.Context(), media, first, batch)
		})
		return nil
	}
	if len(read.Events) == 0 && q.wait > 0 && q.until == nil && q.start != startNow {
		read, err = f.await(r, q, read, first)
		if err != nil {
			return err
		}
	}
	page := contract.PageInfo{Limit: q.limit, HasMore: q.left(read) > 0, NextCursor: new(read.End().Cursor(q.tenant))}
	if q.count {
		page.TotalCount = new(int64(len(read.Events)) + q.left(read))
	}
	return paging.Send(w, read.Events, page, paging.Notes{}, func(json []byte, event changes.Event) []byte {
		return append(json, event.JSON...)
	})
}

// readFirst asks the store and never a hub, which may lack a write that was acknowledged before the request.
func (f *Feed) readFirst(ctx context.Context, q query, first *admittedRead) (changes.Batch, error) {
	if q.cursor != nil && q.until == nil {
		return first.read(ctx, *q.cursor, q.limit)
	}
	for {
		head, err := f.headThatHolds(ctx, q)
		if err != nil {
			return changes.Batch{}, err
		}
		after := head.PositionOf(head.Floor)
		switch {
		case q.cursor != nil:
			after = *q.cursor
		case q.start == startNow:
			return changes.Batch{After: head.Position(), Head: head.Sequence}, nil
		case q.start == "" && after.Sequence > 0:
			return changes.Batch{}, errBeginningGone(head)
		}
		read, err := first.read(ctx, after, q.clip(after, q.limit))
		if purgedMeanwhile := q.start == startOldest && contract.HasCode(err, contract.CodeCursorExpired); !purgedMeanwhile {
			return read, err
		}
	}
}

// headThatHolds reads the head, and checks that the query's until is of its history.
func (f *Feed) headThatHolds(ctx context.Context, q query) (found orderstore.Head, err error) {
	err = f.store.Snapshot(ctx, q.tenant, func(ctx context.Context, head orderstore.Head) error {
		found = head
		if q.until == nil {
			return nil
		}
		// An until that was purged only means that nothing is left before it.
		return f.store.CheckHistory(ctx, head, *q.until)
	})
	return found, err
}

func errBeginningGone(head orderstore.Head) error {
	cause := "its first events are older than its retention"
	if head.Epoch.Reset && head.Floor.Sequence == head.Epoch.Start {
		cause = "the server's data was restored or reset"
	}
	return contract.Errorf(contract.CodeCursorExpired, "The feed cannot be read from its beginning, because %s. "+
		"Use start=oldest for the events that are kept, or load a snapshot and go on from its feedCursor.", cause)
}

// await long-polls after an empty read. A server that drains ends the wait early, with no error.
func (f *Feed) await(r *httpapi.Request, q query, empty changes.Batch, read *admittedRead) (changes.Batch, error) {
	ctx := r.Context()
	follower := f.hubs.Join(q.tenant, empty.After, r.Ticket)
	defer follower.Leave()
	batch, err := follower.Next(ctx, empty.After, q.limit, time.After(q.wait), read.read)
	if err == nil && batch.Bytes() > httpapi.StreamBufferBytes {
		// One commit may wake many polls, and each makes a page of its own.
		err = r.Ticket.Take(ctx, admission.Memory, int64(batch.Bytes()))
	}
	if err != nil && contract.HasCode(context.Cause(ctx), contract.CodeUnavailable) {
		return empty, nil
	}
	return batch, err
}

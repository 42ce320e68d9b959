package feed

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	startOldest = "oldest"
	startNow    = "now"
	// maxWait is the longest long poll.
	maxWait = time.Minute
)

var renderers = sync.Pool{New: func() any { return new(renderer) }}

// query is what a request asks of the feed.
type query struct {
	tenant string
	// start counts only without a cursor.
	cursor, until *orderstore.Position
	start         string
	limit         int
	wait          time.Duration
	count         bool
}

func parseQuery(r *httpapi.Request) (q query, err error) {
	q = query{
		tenant: r.Caller.Tenant, limit: paging.Limit(r), count: r.Query.Bool("count", false),
		start: input.Param(r.Query, "start", "", input.OneOf(startOldest, startNow)), wait: input.Param(r.Query, "wait", 0, parseWait),
	}
	field, cursor, until := "cursor", r.Query.Text("cursor"), r.Query.Text("until")
	if err := r.Query.Err(); err != nil {
		return q, err
	}
	// A browser reconnects to the address that it began with.
	if resumed := r.Header.Get("Last-Event-ID"); resumed != "" {
		field, cursor = "Last-Event-ID", resumed
	}
	if q.cursor, err = parseCursor(q.tenant, field, cursor); err != nil {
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
func (q query) left(read batch) int64 {
	last := read.head
	if q.until != nil {
		last = q.until.Sequence
	}
	return max(0, last-read.end().Sequence)
}

// changes answers GET /v1/changes.
func (f *Feed) changes(w http.ResponseWriter, r *httpapi.Request) error {
	q, err := parseQuery(r)
	if err != nil {
		return err
	}
	media := r.StreamType()
	if media != "" {
		q.limit = firstBatchEvents
	}
	// Like any short request, the first read may finish while the server drains.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), readTimeout)
	defer cancel()
	memory := new(renderer)
	// Only a request that is over at once may hold memory of a pooled size.
	if media == "" && q.wait == 0 {
		memory = renderers.Get().(*renderer)
		defer renderers.Put(memory)
	}
	read, err := f.readFirst(ctx, q, memory)
	if err != nil {
		return err
	}
	if media != "" {
		f.stream(w, r, media, q, read)
		return nil
	}
	if len(read.events) == 0 && q.wait > 0 && q.until == nil && q.start != startNow {
		if read, err = f.await(r.Context(), q, read); err != nil {
			return err
		}
	}
	page := contract.PageInfo{Limit: q.limit, HasMore: q.left(read) > 0, NextCursor: new(read.end().Cursor(q.tenant))}
	if q.count {
		page.TotalCount = new(int64(len(read.events)) + q.left(read))
	}
	return paging.Send(w, read.events, page, paging.Notes{}, func(json []byte, event event) []byte { return append(json, event.json...) })
}

// readFirst asks the store and never a hub, which may lack a write that was acknowledged before the request.
func (f *Feed) readFirst(ctx context.Context, q query, memory *renderer) (batch, error) {
	if q.cursor != nil && q.until == nil {
		return memory.readBatch(ctx, f.store, q.tenant, *q.cursor, q.limit)
	}
	for {
		head, err := f.store.Head(ctx, q.tenant)
		if err != nil {
			return batch{}, err
		}
		// An until that was purged only means that nothing is left before it.
		if q.until != nil {
			if err := head.Holds(orderstore.Position{Epoch: q.until.Epoch, Sequence: max(q.until.Sequence, head.Floor.Sequence)}); err != nil {
				return batch{}, err
			}
		}
		after := orderstore.Position{Epoch: head.Epoch}
		switch {
		case q.cursor != nil:
			after = *q.cursor
		case q.start == startNow:
			return batch{after: head.Position(), head: head.Sequence}, nil
		case q.start == startOldest:
			after.Sequence = head.Floor.Sequence
		}
		read, err := memory.readBatch(ctx, f.store, q.tenant, after, q.clip(after, q.limit))
		if purgedMeanwhile := q.start == startOldest && contract.HasCode(err, contract.CodeCursorExpired); !purgedMeanwhile {
			return read, err
		}
	}
}

// await long-polls after an empty read. A server that drains ends the wait early, with no error.
func (f *Feed) await(ctx context.Context, q query, empty batch) (batch, error) {
	follower := f.hubs.join(q.tenant, empty.after)
	defer follower.leave()
	read, err := follower.next(ctx, empty.after, q.limit, time.After(q.wait))
	if err != nil && contract.HasCode(context.Cause(ctx), contract.CodeUnavailable) {
		return empty, nil
	}
	return read, err
}

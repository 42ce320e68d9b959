package push

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

const (
	// smallBodyBytes is the size up to which a body needs no share of memory. When hanging receivers hold all of that
	// memory, the other endpoints go on with small bodies.
	smallBodyBytes = 32 << 10
	// reserveBytes of that memory are kept for the bodies that cannot be made smaller, such as one large order. Only
	// receivers that answer may use them, so those do not wait for the ones that hang.
	reserveBytes = 8 << 20
	// backlogReads bounds the reads that followers make alone. Each can bring 16 MiB.
	backlogReads = 4
)

// errNoRoom says that a large body cannot be made smaller, and must wait for memory.
var errNoRoom = errors.New("there is no memory for a large webhook")

var memories = sync.Pool{New: func() any { return new(changes.Memory) }}

// drafter makes requests from the feed. It is safe for concurrent use.
type drafter struct {
	reader *changes.Reader
	// tail is set by Run.
	tail      *changes.Tail
	clock     *mongodb.Clock
	admission *admission.Control
	reading   chan struct{}
}

func newDrafter(reader *changes.Reader, clock *mongodb.Clock) *drafter {
	return &drafter{reader: reader, clock: clock, admission: admission.NewControl(), reading: make(chan struct{}, backlogReads)}
}

// draft is what follows an endpoint's position in the feed. It must be released.
type draft struct {
	// request is nil if there is nothing to send up to end.
	request *store.OrderRequest
	body    []byte
	end     orderstore.Position
	// nextRead is how many versions to read after end. It is 0 if end was the head.
	nextRead int
	ticket   *admission.Ticket
	err      error
}

func (d *draft) release() {
	if d.ticket != nil {
		d.ticket.Close()
	}
}

// next drafts the request after the subscriber's position. It reads so many versions, or with 0 it expects few and
// shares a read with other followers.
func (d *drafter) next(ctx context.Context, subscriber store.Subscriber, versions int) (next draft) {
	defer background.Recover(&next.err)
	subscription, settings := &subscriber.Subscription, subscriber.Endpoint.Orders
	backlog, err := d.read(ctx, subscription, versions)
	if err != nil {
		return draft{err: err}
	}
	if contract.HasCode(backlog.Err, contract.CodeCursorExpired) {
		return d.reset(subscription, backlog.Head)
	}
	size := changes.Size{Events: max(1, settings.MaxEvents), Bytes: contract.MaxWebhookBytes - framingBytes}
	if d.clock.Now().Before(subscription.MaxBytesUntil) {
		size.Bytes = subscription.MaxBytes
	}
	next = d.fromBacklog(&subscriber, *backlog, size)
	if errors.Is(next.err, errNoRoom) {
		size.Bytes = smallBodyBytes - framingBytes
		next = d.fromBacklog(&subscriber, *backlog, size)
	}
	return next
}

func (d *drafter) read(ctx context.Context, subscription *store.Subscription, versions int) (*changes.Backlog, error) {
	if versions == 0 {
		backlog, err := d.tail.Read(subscription.Tenant, subscription.Passed)
		if backlog != nil || err != nil {
			return backlog, err
		}
		versions = changes.FirstLimit
	}
	return d.readAlone(ctx, subscription.Tenant, subscription.Passed, versions)
}

func (d *drafter) readAlone(
	ctx context.Context, tenant string, after orderstore.Position, versions int,
) (*changes.Backlog, error) {
	select {
	case d.reading <- struct{}{}:
		defer func() { <-d.reading }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	backlog, err := d.reader.Backlog(ctx, tenant, after, versions)
	return &backlog, err
}

func (d *drafter) fromBacklog(subscriber *store.Subscriber, backlog changes.Backlog, size changes.Size) draft {
	subscription, settings := &subscriber.Subscription, subscriber.Endpoint.Orders
	memory := memories.Get().(*changes.Memory)
	defer memories.Put(memory)
	selected, err := memory.Select(backlog, settings.Selection, size)
	if err != nil {
		return draft{err: err}
	}
	next := draft{end: selected.End}
	if selected.End.Sequence < backlog.Head.Sequence {
		next.nextRead = readSize(settings, int(selected.End.Sequence-backlog.After.Sequence))
	}
	if len(selected.Events) == 0 {
		return next
	}
	next.request = d.newRequest(subscription, contract.WebhookOrdersChanged, backlog.After, selected.End)
	next.request.Selection, next.request.Events = settings.Selection, len(selected.Events)
	next.body = append(appendEvents(startBody(subscription.Tenant, next.request), selected.Events), bodyEnd...)
	useReserve := len(selected.Events) == 1 && subscription.Failures.IsZero()
	next.ticket, next.err = d.admit(subscription.Tenant, next.body, useReserve)
	return next
}

// readSize is how many versions to read, after the last request has used so many. A filter uses more versions than it
// sends, and large orders fill a body with fewer.
func readSize(settings *store.OrderSettings, used int) int {
	if settings.Selection.Filters() {
		return min(max(2*used, 1), contract.MaxWebhookEvents)
	}
	return max(min(2*used, settings.MaxEvents), 1)
}

// reset drafts the request that takes an expired cursor to the oldest position that the feed has.
func (d *drafter) reset(subscription *store.Subscription, head orderstore.Head) draft {
	oldest := head.PositionOf(head.Floor)
	request := d.newRequest(subscription, contract.WebhookFeedReset, oldest, oldest)
	body := append(startBody(subscription.Tenant, request), bodyEnd...)
	return draft{request: request, body: body, end: oldest, nextRead: changes.FirstLimit}
}

func (d *drafter) newRequest(
	subscription *store.Subscription, kind contract.WebhookType, after, end orderstore.Position,
) *store.OrderRequest {
	// Receivers tell a late repeat from a new request by its timestamp.
	timestamp := d.clock.Now().Truncate(time.Millisecond)
	if !timestamp.After(subscription.DeliveredTimestamp) {
		timestamp = subscription.DeliveredTimestamp.Add(time.Millisecond)
	}
	return &store.OrderRequest{
		ID: ids.New(store.DeliveryPrefix), Type: kind, Timestamp: timestamp, Previous: subscription.Cursor, After: after, End: end,
	}
}

// again drafts a stored request once more.
func (d *drafter) again(ctx context.Context, subscription *store.Subscription) draft {
	request := subscription.Request
	next := draft{request: request, end: request.End, nextRead: changes.FirstLimit}
	next.body, next.err = d.bodyOf(ctx, subscription.Tenant, request)
	if next.err == nil {
		next.ticket, next.err = d.admit(subscription.Tenant, next.body, subscription.Failures.IsZero())
	}
	return next
}

// admit takes memory for a large body from its tenant's share. It gives no ticket for a small one.
func (d *drafter) admit(tenant string, body []byte, useReserve bool) (*admission.Ticket, error) {
	if len(body) <= smallBodyBytes {
		return nil, nil
	}
	room := cap(body)
	if !useReserve {
		room += reserveBytes
	}
	ticket := d.admission.NewTicket(tenant)
	if ticket.TakeNow(admission.Bodies, int64(room)) != nil {
		return nil, errNoRoom
	}
	ticket.Set(admission.Bodies, int64(cap(body)))
	return ticket, nil
}

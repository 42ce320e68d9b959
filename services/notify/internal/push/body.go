package push

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

// framingBytes is the most that a body has besides the JSON of its events: its start, its end and the commas.
const framingBytes = 256 + contract.MaxWebhookEvents

// A body is a contract.OrderWebhook: its start, the events and bodyEnd.
const bodyEnd = "]}}"

func startBody(tenant string, request *store.OrderRequest) []byte {
	return fmt.Appendf(nil, `{"type":"%s","timestamp":"%s","data":{"previousCursor":"%s","cursor":"%s","events":[`,
		request.Type, contract.NewTime(request.Timestamp), request.Previous.Cursor(tenant), request.End.Cursor(tenant))
}

func appendEvents(body []byte, events []changes.Event) []byte {
	body = slices.Grow(body, changes.Batch{Events: events}.Bytes()+len(events)+len(bodyEnd))
	for _, event := range events {
		if body[len(body)-1] != '[' {
			body = append(body, ',')
		}
		body = append(body, event.JSON...)
	}
	return body
}

// Body makes the body of a stored request again. It fails with CURSOR_EXPIRED if the feed no longer has its events.
func (p *Pusher) Body(ctx context.Context, tenant string, request *store.OrderRequest) ([]byte, error) {
	return p.drafts.bodyOf(ctx, tenant, request)
}

func (d *drafter) bodyOf(ctx context.Context, tenant string, request *store.OrderRequest) ([]byte, error) {
	memory := memories.Get().(*changes.Memory)
	defer memories.Put(memory)
	body := startBody(tenant, request)
	for after := request.After; after != request.End; {
		left := request.End.Sequence - after.Sequence
		if left <= 0 {
			return nil, orderstore.ErrOtherHistory()
		}
		backlog, err := d.readAlone(ctx, tenant, after, int(left))
		if err != nil {
			return nil, err
		}
		selected, err := memory.Select(*backlog, request.Selection, changes.Size{Events: math.MaxInt, Bytes: math.MaxInt})
		if err != nil {
			return nil, err
		}
		if selected.End == after {
			return nil, orderstore.ErrOtherHistory()
		}
		body, after = appendEvents(body, selected.Events), selected.End
	}
	return append(body, bodyEnd...), nil
}

package feedhttp

import (
	"context"
	"sync"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// renderedBytes is about the most that the events of one read need.
const renderedBytes = paging.MaxPageBytes + 1<<20

var memories = sync.Pool{New: func() any { return new(changes.Memory) }}

// admittedRead reads events from the store within the tenant's share, and holds them until release. Every read of a
// page or a stream goes through one.
type admittedRead struct {
	reader *changes.Reader
	tenant string
	ticket *admission.Ticket
	// kept is the resource that the events count as once they are read. Streams have their own, so that stalled
	// readers cannot stop their tenant's other requests.
	kept admission.Resource
	// ofBacklog marks one of many reads in a row, which together keep a processor busy.
	ofBacklog bool
	memory    *changes.Memory
}

func (f *Feed) newRead(q query, ticket *admission.Ticket) *admittedRead {
	kept := admission.Memory
	if q.streams {
		kept = admission.StreamMemory
	}
	return &admittedRead{reader: f.reader, tenant: q.tenant, ticket: ticket, kept: kept}
}

// read is admit and then fetch. It first releases any earlier events.
func (r *admittedRead) read(ctx context.Context, after orderstore.Position, limit int) (changes.Batch, error) {
	r.release()
	if err := r.admit(ctx, limit); err != nil {
		return changes.Batch{}, err
	}
	return r.fetch(ctx, after, limit)
}

// admit takes room for a read of at most limit events. If it fails, it holds nothing.
func (r *admittedRead) admit(ctx context.Context, limit int) (err error) {
	if r.kept == admission.StreamMemory {
		err = r.ticket.Take(ctx, admission.StreamMemory, renderedBytes)
	}
	if err == nil && r.ofBacklog {
		err = r.ticket.Take(ctx, admission.LargeWork, 1)
	}
	if err == nil {
		err = r.ticket.BeginRead(ctx, limit)
	}
	if err != nil {
		r.release()
	}
	return err
}

// fetch makes an admitted read. Afterwards only the events' own memory is held.
func (r *admittedRead) fetch(ctx context.Context, after orderstore.Position, limit int) (changes.Batch, error) {
	r.memory = memories.Get().(*changes.Memory)
	batch, err := r.reader.Read(ctx, r.memory, r.tenant, after, limit)
	if err != nil || len(batch.Events) == 0 {
		r.release()
		// Even an empty slice would keep the memory alive.
		batch.Events = nil
		return batch, err
	}
	r.ticket.NoteRead(batch.Bytes())
	r.ticket.Sending(r.kept, r.memory.Size())
	return batch, nil
}

// release ends the use of the events.
func (r *admittedRead) release() {
	if r.memory != nil {
		memories.Put(r.memory)
		r.memory = nil
	}
	r.ticket.Close()
}

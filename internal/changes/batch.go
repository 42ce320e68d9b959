package changes

import "github.com/orderfeed/orderfeed/internal/orderstore"

const (
	// FirstLimit is how many events to read before their size is known. MongoDB bounds a reply in any case.
	FirstLimit = 256
	// batchBytes is about what each later read should bring.
	batchBytes = 1 << 20
)

// Batch is a run of consecutive events, which may be empty. Many readers may share its memory.
type Batch struct {
	After  orderstore.Position
	Events []Event
	// Head is the tenant's last sequence when the events were read.
	Head int64
}

// End is the position after the batch.
func (b Batch) End() orderstore.Position { return b.positionAfter(len(b.Events)) }

// positionAfter is the position after the batch's first events.
func (b Batch) positionAfter(events int) orderstore.Position {
	if events == 0 {
		return b.After
	}
	return orderstore.Position{Epoch: b.After.Epoch, Sequence: b.After.Sequence + int64(events), Tag: b.Events[events-1].tag}
}

// NextLimit is how many events like these make a read of a good size.
func (b Batch) NextLimit() int {
	if len(b.Events) == 0 {
		return FirstLimit
	}
	return max(1, batchBytes*len(b.Events)/b.Bytes())
}

// Bytes is the size of the events' JSON.
func (b Batch) Bytes() (size int) {
	for _, event := range b.Events {
		size += len(event.JSON)
	}
	return size
}

// Package importer streams orders into the API, so that any run may be repeated, whatever became of the last one.
//
// The server knows an order by its externalId, or else by a key made of its id or its value. Each order also travels
// with a fingerprint of its value. The server leaves alone an order that was last imported with the same one.
package importer

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// BatchesInFlight lets the server check some batches while it commits others.
	BatchesInFlight = 4
	// batchWait is how long lines from a slow pipe wait for a fuller batch.
	batchWait = 500 * time.Millisecond
)

// Source gives the orders to import, as an orderfile.Input does.
type Source interface {
	Read(emit func(orderfile.Order) error) error
	Progress() (read, total int64)
}

// Config says what to import. Its functions are called from Run's goroutine.
type Config struct {
	Source Source
	// Label is part of the key of each order without an externalId. Those that have no id either need one.
	Label string
	// Update replaces the orders that have changed. DryRun writes nothing.
	Update, DryRun bool
	// Accepted, if set, is told once of each order that is not refused, in the order of the input.
	Accepted func(Outcome)
	// Refused is told of each bad line, in the order of the input.
	Refused  func(Refusal)
	Progress func(Progress)
}

// Outcome is an order that was created, updated or already imported.
type Outcome struct {
	Place orderfile.Place
	JSON  []byte
	// Adjustments tell where the order differs from its file. One that was already imported has none.
	Adjustments []string
}

// Refusal is a line that made no order.
type Refusal struct {
	Place orderfile.Place
	Cause *contract.Error
}

// Summary counts the lines whose outcome is known.
type Summary struct {
	Created         int64 `json:"created"`
	Updated         int64 `json:"updated"`
	AlreadyImported int64 `json:"alreadyImported"`
	Refused         int64 `json:"refused"`
}

// Progress adds how much of the files is read. BytesTotal is 0 for a pipe.
type Progress struct {
	Summary
	Bytes, BytesTotal int64
}

// Run imports every line that it can. If a file turns out unreadable, the lines before the fault still land.
func Run(ctx context.Context, api *client.Client, config Config) (Summary, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &run{Config: config, api: api, filling: newBatch(), seen: newTally(tallyInMemory)}
	defer r.seen.close()
	r.batchBytes.Store(batchBytes)

	// Nothing waits for the reader, as a read of a pipe cannot be interrupted.
	lines, readErr := make(chan line, 32), make(chan error, 1)
	go func() {
		defer close(lines)
		readErr <- config.Source.Read(func(order orderfile.Order) error {
			l := line{place: order.Place, fault: order.Fault, adjustments: order.Adjustments}
			if l.fault == nil {
				l.parse(order.JSON, config.Label)
			}
			select {
			case lines <- l:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	}()
	if err := r.sendAll(ctx, lines); err != nil {
		return r.summary, err
	}
	return r.summary, <-readErr
}

type run struct {
	Config
	api      *client.Client
	seen     *tally
	filling  *batch
	inFlight []*batch // oldest first
	summary  Summary
	// batchBytes falls when a proxy refuses a batch.
	batchBytes atomic.Int64
}

func (r *run) sendAll(ctx context.Context, lines <-chan line) error {
	idle := time.NewTimer(batchWait)
	defer idle.Stop()
	for {
		var err error
		select {
		case l, more := <-lines:
			if !more {
				return r.drain(ctx)
			}
			err = r.add(ctx, l)
			if len(r.filling.lines) == 1 {
				idle.Reset(batchWait)
			}
		case <-idle.C:
			err = r.drain(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

func (r *run) add(ctx context.Context, l line) error {
	if err := r.compareWithEarlier(&l); err != nil {
		return err
	}
	if !r.filling.hasRoomFor(l, int(r.batchBytes.Load())) {
		if err := r.sendBatch(ctx); err != nil {
			return err
		}
	}
	r.filling.add(l)
	return nil
}

// compareWithEarlier counts the equal lines before one without a name, and settles a name that came before.
func (r *run) compareWithEarlier(l *line) error {
	// In a plain run the server settles a repeated name. With Update the later line would replace the earlier on every
	// run, and in a dry run the server does not remember the earlier.
	if l.fault != nil || l.name() != "" && !r.Update && !r.DryRun {
		return nil
	}
	if l.name() == "" {
		var err error
		l.equalBefore, err = r.seen.count(l.value)
		return err
	}
	repeated, equal, err := r.seen.compare(hashWithLabel([]byte(l.name()), ""), l.value)
	if repeated && equal {
		l.outcome, l.repeat = alreadyImported, true
	} else if repeated {
		l.fault = contract.Errorf(contract.CodeDuplicateExternalID,
			"%q came before in this import, with other content; import the later one in a run of its own, with --update", l.name())
	}
	return err
}

// sendBatch sends the batch being filled. Batches commit in any order, so it waits for those with which it shares an
// id or external id: of two such lines, the earlier wins.
func (r *run) sendBatch(ctx context.Context) error {
	next := r.filling
	for len(r.inFlight) == BatchesInFlight || next.competesWith(r.inFlight) {
		if err := r.awaitOldest(); err != nil {
			return err
		}
	}
	r.filling = newBatch()
	r.inFlight = append(r.inFlight, next)
	go func() { next.done <- r.settle(ctx, next) }()
	return nil
}

func (r *run) drain(ctx context.Context) error {
	err := r.sendBatch(ctx)
	for err == nil && len(r.inFlight) > 0 {
		err = r.awaitOldest()
	}
	return err
}

func (r *run) awaitOldest() error {
	oldest := r.inFlight[0]
	r.inFlight = r.inFlight[1:]
	if err := <-oldest.done; err != nil {
		return err
	}
	for _, l := range oldest.lines {
		r.report(l)
	}
	read, total := r.Source.Progress()
	r.Progress(Progress{r.summary, read, total})
	return nil
}

func (r *run) report(l line) {
	switch {
	case l.fault != nil:
		r.summary.Refused++
		r.Refused(Refusal{l.place, l.fault})
		return
	case l.outcome == created:
		r.summary.Created++
	case l.outcome == updated:
		r.summary.Updated++
	default:
		r.summary.AlreadyImported++
		l.adjustments = nil
	}
	if r.Accepted != nil && !l.repeat {
		r.Accepted(Outcome{l.place, l.order, l.adjustments})
	}
}

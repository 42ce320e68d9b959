// Package importer streams JSON Lines files into the API.
//
// Each order travels with a key made of its content and the number of equal lines before it, or else of the id that
// an export gave it, and the server creates no second order for a key. So any run may be repeated, whatever became of
// the last one or of the other lines.
package importer

import (
	"context"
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
	// Label is part of every key.
	Label string
	// Refused is told of each bad line, in the order of the input.
	Refused  func(Refusal)
	Progress func(Progress)
}

// Refusal is a line that made no order.
type Refusal struct {
	Place orderfile.Place
	Cause *contract.Error
}

// Summary counts the lines whose outcome is known.
type Summary struct {
	Created         int64 `json:"created"`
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

	// Nothing waits for the reader, as a read of a pipe cannot be interrupted.
	lines, readErr := make(chan line, 32), make(chan error, 1)
	go func() {
		defer close(lines)
		readErr <- config.Source.Read(func(order orderfile.Order) error {
			l := line{place: order.Place, fault: order.Fault}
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
			if len(r.filling.lines) == 0 {
				idle.Reset(batchWait)
			}
			err = r.add(ctx, l)
			if len(r.filling.lines) == 0 {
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
	if l.fault == nil && l.id == "" { // lines with one id are one order
		var err error
		l.equalBefore, err = r.seen.count(l.hash)
		if err != nil {
			return err
		}
	}
	r.filling.add(l)
	if !r.filling.full() {
		return nil
	}
	return r.sendBatch(ctx)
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
	go func() { next.done <- next.send(ctx, r.api) }()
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
		switch {
		case l.fault != nil:
			r.summary.Refused++
			r.Refused(Refusal{l.place, l.fault})
		case l.existed:
			r.summary.AlreadyImported++
		default:
			r.summary.Created++
		}
	}
	read, total := r.Source.Progress()
	r.Progress(Progress{r.summary, read, total})
	return nil
}

package client

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// WatchExport yields the export now and after each change, until it ends. If it does not complete, its last state is
// followed by an *ExportError. It listens to the export's event stream, and polls whenever that fails.
func (c *Client) WatchExport(ctx context.Context, id string) iter.Seq2[contract.Export, error] {
	return sequence(func(emit func(contract.Export) error) error {
		var last contract.Export
		for export, err := range c.exportStates(ctx, id) {
			if err != nil {
				return err
			}
			repeat := export.Status == last.Status && export.Progress == last.Progress
			if repeat || !export.Status.Finished() && exportStage(export) < exportStage(last) {
				continue
			}
			if err := emit(export); err != nil || export.Status == contract.ExportCompleted {
				return err
			}
			last = export
			if last.Status.Finished() {
				break
			}
		}
		return &ExportError{last}
	})
}

// exportStage never falls while an export runs.
func exportStage(export contract.Export) int {
	if export.Status == "" || export.Status == contract.ExportQueued {
		return -1
	}
	return export.Progress.PartsDone
}

// exportStates alternates between a poll and the stream, without end. States may repeat, and a stream may begin with an older one.
func (c *Client) exportStates(ctx context.Context, id string) iter.Seq2[contract.Export, error] {
	return sequence(func(emit func(contract.Export) error) error {
		for {
			export, err := c.GetExport(ctx, id)
			if err != nil {
				return err
			}
			if err := emit(export); err != nil {
				return err
			}
			// If anything else broke the stream, the next poll gets past it or reports it.
			err = c.streamExport(ctx, id, emit)
			if errors.Is(err, errStopped) {
				return err
			}
			pollAfter := time.Duration(export.PollAfterSeconds) * time.Second
			if err := sleep(ctx, max(pollAfter, min(retryAfter(err), maxRetryAfter), c.policy.MinDelay)); err != nil {
				return err
			}
		}
	})
}

func (c *Client) streamExport(ctx context.Context, id string, emit func(contract.Export) error) error {
	return c.stream(ctx, exportPath(id)+"/events", nil, func(message []byte, _ bool) error {
		var export contract.Export
		if err := decode(message, &export); err != nil || export.ID == "" { // heartbeats and errors have no id
			return err
		}
		return emit(export)
	})
}

// WaitExport blocks until the export ends, and returns its last state. The error is an *ExportError if it failed or was
// cancelled.
func (c *Client) WaitExport(ctx context.Context, id string) (contract.Export, error) {
	var last contract.Export
	for export, err := range c.WatchExport(ctx, id) {
		if err != nil {
			return last, err
		}
		last = export
	}
	return last, nil
}

// ExportUpdate is a state of an export, with the parts that have become ready since the previous one.
type ExportUpdate struct {
	Export contract.Export
	Ready  []contract.ExportPart
}

// WatchParts is WatchExport for callers that take parts as they become ready. Each part is in Ready once.
func (c *Client) WatchParts(ctx context.Context, id string) iter.Seq2[ExportUpdate, error] {
	return func(yield func(ExportUpdate, error) bool) {
		seen := map[int]bool{}
		for export, err := range c.WatchExport(ctx, id) {
			update := ExportUpdate{Export: export}
			for _, part := range export.Parts {
				if part.Status == contract.PartReady && !seen[part.Index] {
					seen[part.Index] = true
					update.Ready = append(update.Ready, part)
				}
			}
			if !yield(update, err) {
				return
			}
		}
	}
}

package importer

import (
	"context"
	"errors"
	"net/http"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// settle notes the outcome or the fault in each of a batch's lines. It runs beside the other batches.
func (r *run) settle(ctx context.Context, b *batch) error {
	nameless := b.where(func(l *line) bool { return l.isOpen() && l.name() == "" })
	if err := r.findUnderFormatOneKeys(ctx, nameless); err != nil {
		return err
	}
	for _, l := range nameless {
		if r.Label == "" && l.isOpen() {
			l.refuseNameless()
		}
	}
	if err := r.send(ctx, b.where((*line).isOpen)); err != nil {
		return err
	}
	differing := b.where(func(l *line) bool { return !r.Update && l.fault != nil && l.fault.ExistingID != "" })
	for _, l := range differing {
		existing := l.fault.ExistingID
		l.fault = contract.Errorf(l.fault.Code,
			"%q differs from the existing order: %s; to replace that, import it with --update", l.name(), existing)
	}
	return r.findUnderFormatOneKeys(ctx, differing)
}

func (r *run) send(ctx context.Context, lines []*line) error {
	request := client.BatchRequest{DryRun: r.DryRun}
	if r.Update {
		request.OnExisting = contract.OnExistingUpdate
	}
	bytes := 0
	for _, l := range lines {
		request.Orders = append(request.Orders, l.order)
		request.Keys = append(request.Keys, l.key(r.Label))
		request.Fingerprints = append(request.Fingerprints, l.fingerprint())
		bytes += len(l.order) + keyBytes
	}
	answer, err := r.api.SendBatch(ctx, request)
	if refusal, found := errors.AsType[*client.Error](err); found && refusal.Status == http.StatusRequestEntityTooLarge {
		return r.sendInHalves(ctx, lines, bytes)
	}
	if err != nil {
		return err
	}
	for i, result := range answer.Results {
		switch l := lines[i]; {
		case result.Error != nil:
			l.fault = result.Error
		case result.Status == http.StatusCreated:
			l.outcome = created
		case result.Updated:
			l.outcome = updated
		default:
			l.outcome = alreadyImported
		}
	}
	return nil
}

// sendInHalves follows a proxy that has a lower limit than most. Later batches start at the smaller size.
func (r *run) sendInHalves(ctx context.Context, lines []*line, bytes int) error {
	if len(lines) == 1 {
		lines[0].fault = contract.Errorf(contract.CodePayloadTooLarge,
			"a proxy before the server refuses the order's %d bytes as too large", len(lines[0].order))
		return nil
	}
	r.batchBytes.Store(min(r.batchBytes.Load(), int64(bytes/2)))
	if err := r.send(ctx, lines[:len(lines)/2]); err != nil {
		return err
	}
	return r.send(ctx, lines[len(lines)/2:])
}

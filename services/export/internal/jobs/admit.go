package jobs

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"golang.org/x/sync/semaphore"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Accept adds a job, unless the tenant's queue is full. A full queue costs the caller one count and no transaction.
//
// This process accepts one job of a tenant at a time. Their transactions would conflict anyway, and each caller would
// plan its job before learning that an earlier one took the last place.
func (s *Store) Accept(ctx context.Context, call Call, spec Spec) (idempotency.Response, error) {
	stored, _ := s.accepting.LoadOrStore(call.Tenant, semaphore.NewWeighted(1))
	lock := stored.(*semaphore.Weighted)
	if err := s.checkRoom(ctx, call.Tenant); err != nil {
		return s.refuse(ctx, call, err)
	}
	if !lock.TryAcquire(1) {
		if err := lock.Acquire(ctx, 1); err != nil {
			return idempotency.Response{}, err
		}
		if err := s.checkRoom(ctx, call.Tenant); err != nil {
			lock.Release(1)
			return s.refuse(ctx, call, err)
		}
	}
	defer lock.Release(1)
	for {
		response, err := s.add(ctx, call, spec)
		// An erasure has overtaken the head that add read, so the snapshot is taken after that erasure.
		if !errors.Is(err, orderstore.ErrErasedSince) {
			return response, err
		}
	}
}

// checkRoom only saves work. The transaction that adds a job enforces the limits.
func (s *Store) checkRoom(ctx context.Context, tenant string) error {
	count, err := mongodb.Count(ctx, s.jobs, bson.M{"status": unfinished, "tenant": tenant})
	if err != nil {
		return fmt.Errorf("count the tenant's exports: %w", err)
	}
	if count >= int64(s.limits.Running+s.limits.Queued) {
		return s.errQueueFull()
	}
	return nil
}

// refuse returns the error of checkRoom, unless the call repeats one that was accepted.
func (s *Store) refuse(ctx context.Context, call Call, cause error) (idempotency.Response, error) {
	if call.Key != nil && contract.HasCode(cause, contract.CodeRateLimited) {
		records, err := s.Ledger.Find(ctx, []string{call.Key.ID})
		if err != nil {
			return idempotency.Response{}, fmt.Errorf("look up the idempotency key: %w", err)
		}
		if record, used := records[call.Key.ID]; used {
			return s.Ledger.Replay(record, call.Key)
		}
	}
	return idempotency.Response{}, cause
}

func (s *Store) errQueueFull() error {
	return contract.Errorf(contract.CodeRateLimited,
		"The tenant has reached its limit of %d running and %d queued exports. Wait for one to end, or cancel one.",
		s.limits.Running, s.limits.Queued)
}

// Package eraser removes personal data from the orders in MongoDB. It first gives each live order a new version, which
// every replica follows, and then rewrites the versions before it. No sequence and no version number changes.
package eraser

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/commit"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// writesAtOnce share a transaction, and leave room in it for the tenant's own writes.
const writesAtOnce = 100

// Eraser has the erasure.Cleaners of the orders and of their history.
type Eraser struct {
	Store     *orderstore.Store
	Committer *commit.Committer
	Ledger    *idempotency.Ledger
}

// CleanOrders finds the orders, and erases the live ones and the answers that were recorded for idempotent replays.
func (e Eraser) CleanOrders(ctx context.Context, batch *erasure.Batch) error {
	if err := batch.FindOrders(ctx); err != nil {
		return err
	}
	for orders, err := range batch.Orders(ctx) {
		if err != nil {
			return err
		}
		var writes errgroup.Group
		writes.SetLimit(writesAtOnce)
		ids := make([]string, len(orders))
		for i, order := range orders {
			ids[i] = order.ID()
			writes.Go(func() error { return e.eraseLive(ctx, batch, order) })
		}
		if err := writes.Wait(); err != nil {
			return err
		}
		if err := e.Ledger.Rewrite(ctx, batch.Tenant, ids, eraseAnswer); err != nil {
			return err
		}
	}
	head, err := e.Store.Head(ctx, batch.Tenant)
	if err != nil {
		return err
	}
	// With a short retention, an answer can outlive every version that had the value. Only its own fields then show that.
	if time.Since(head.Floor.Time) < idempotency.Retention {
		err := e.Ledger.RewriteKind(ctx, batch.Tenant, orderstore.IDPrefix, func(body []byte) ([]byte, error) {
			var order struct{ CustomerID, Email string }
			if err := json.Unmarshal(body, &order); err != nil || !batch.Names(order.CustomerID, order.Email) {
				return body, err
			}
			return eraseAnswer(body)
		})
		if err != nil {
			return err
		}
	}
	return batch.SetThrough(ctx, head.Sequence)
}

func (e Eraser) eraseLive(ctx context.Context, batch *erasure.Batch, covered erasure.Order) error {
	first := slices.IndexFunc(batch.Erasures, func(one erasure.Erasure) bool { return slices.Contains(covered.Erasures, one.ID) })
	_, err := e.Committer.Commit(ctx, commit.Write{
		Tenant: batch.Tenant, Actor: batch.Erasures[first].Actor, Action: contract.ActionErasure, OrderID: covered.ID(),
		Apply: func(tx *commit.Tx) (idempotency.Response, error) {
			return idempotency.Response{}, erase(tx, covered.ID())
		},
	})
	// A deleted order has only its history left.
	if err != nil && !contract.HasCode(err, contract.CodeNotFound) {
		return fmt.Errorf("erase order %s: %w", covered.ID(), err)
	}
	return nil
}

// erase makes no new version of an order that is erased already.
func erase(tx *commit.Tx, id string) error {
	version, err := tx.Get(id)
	if err != nil {
		return err
	}
	order, err := version.Order()
	if err != nil || !order.ErasedAt.IsZero() && !schema.HasPersonalData(&order) {
		return err
	}
	order = schema.WithoutPersonalData(order)
	order.ErasedAt = tx.Now()
	_, err = tx.Replace(order)
	return err
}

// eraseAnswer gives a recorded answer the same bytes as its version gets in the history.
func eraseAnswer(body []byte) ([]byte, error) {
	var order contract.Order
	if err := json.Unmarshal(body, &order); err != nil {
		return nil, err
	}
	order = schema.WithoutPersonalData(order)
	return codec.Encode(&order, codec.Header{}).AppendJSON(nil), nil
}

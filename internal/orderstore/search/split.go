package search

import (
	"context"
	"math/rand/v2"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

const (
	// samplesPerRange makes ranges differ from their intended size by about a fifth.
	samplesPerRange = 24
	maxSamples      = 50_000
)

// Split returns sorted ids that cut the tenant's live orders that match the filter into ranges of about size orders.
// Each live order has one sequence, so a random sample of sequences is a fair sample of them.
func (r *Reader) Split(ctx context.Context, tenant string, filter Filter, size int) (bounds []string, err error) {
	err = r.store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
		bounds = nil
		if head.Count <= int64(size) {
			return nil
		}
		stride := max(int64(size/samplesPerRange), head.Sequence/maxSamples, 1)
		var sequences []int64
		for start := int64(1); start <= head.Sequence; start += stride {
			sequences = append(sequences, start+rand.N(stride))
		}
		p := r.plan(Query{Tenant: tenant, Filter: filter}, ByCreation, liveOrders, head)
		sampled := bson.D{{Key: "tenant", Value: tenant}, {Key: "seq", Value: bson.M{"$in": sequences}}}
		sample, err := orderstore.FindAll(ctx, r.store.Live, append(p.filter, sampled...),
			options.Find().SetHint(orderstore.SequenceIndex).SetProjection(orderstore.IDIndex))
		slices.SortFunc(sample, Query{}.compare)
		step := max(int(int64(size)/stride), 1)
		for i := step; i+step/2 < len(sample); i += step {
			bounds = append(bounds, string(sample[i-1].ID()))
		}
		return err
	})
	return bounds, err
}

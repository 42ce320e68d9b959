package search

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

const (
	// samplesPerRange makes ranges differ from their intended size by about a fifth.
	samplesPerRange = 24
	maxSamples      = 50_000
)

// Sample is a fair sample of orders, by which any range of ids can be cut into smaller ones of about one size. The
// zero Sample cuts nothing.
type Sample struct {
	// IDs are sorted, and each range is to have PerRange of them.
	IDs      []string
	PerRange int
}

// Split returns the sorted ids that cut a range into equal ones. The range excludes after and includes through, and
// "" is no bound.
func (s Sample) Split(after, through string) (bounds []string) {
	inside := s.IDs[sort.Search(len(s.IDs), func(i int) bool { return s.IDs[i] > after }):]
	if through != "" {
		inside = inside[:sort.Search(len(inside), func(i int) bool { return inside[i] > through })]
	}
	ranges := (len(inside) + s.PerRange/2) / max(s.PerRange, 1)
	for i := 1; i < ranges; i++ {
		bounds = append(bounds, inside[i*len(inside)/ranges-1])
	}
	return bounds
}

// Sample draws from the tenant's live orders that match the filter, for ranges of about size orders. Each live order
// has one sequence, so a random sample of sequences is a fair sample of them.
func (r *Reader) Sample(ctx context.Context, tenant string, filter Filter, size int) (sample Sample, err error) {
	err = r.store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
		stride := max(int64(size/samplesPerRange), head.Sequence/maxSamples, 1)
		var sequences []int64
		for start := int64(1); start <= head.Sequence; start += stride {
			sequences = append(sequences, start+rand.N(stride))
		}
		p := r.plan(Query{Tenant: tenant, Filter: filter}, ByCreation, liveOrders, head)
		sampled := bson.D{{Key: "tenant", Value: tenant}, {Key: "seq", Value: bson.M{"$in": sequences}}}
		orders, err := orderstore.FindAll(ctx, r.store.Live, append(p.filter, sampled...),
			options.Find().SetHint(orderstore.SequenceIndex).SetProjection(orderstore.IDIndex))
		sample = Sample{PerRange: max(int(int64(size)/stride), 1)}
		for _, order := range orders {
			sample.IDs = append(sample.IDs, string(order.ID()))
		}
		slices.Sort(sample.IDs)
		return err
	})
	return sample, err
}

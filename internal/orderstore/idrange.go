package orderstore

import (
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/ids"
)

// idRange is the _ids between start and end, in the live orders and in the history alike. Neither bound is ever a
// document's _id: scanning a clustered collection backwards, MongoDB 8.0 mixes up which of them is included.
type idRange struct{ start, end string }

// justAfter sorts after the key and all that start with it, and before any other.
func justAfter(key string) string { return key + "~" }

// justBefore sorts before the key, and after any smaller one.
func justBefore(key string) string { return justAfter(key[:len(key)-1] + string(key[len(key)-1]-1)) }

func everyID(tenant string) idRange { return idRange{tenant + "/", justAfter(tenant + "/")} }

// filter also routes a query to the tenant's shards.
func (r idRange) filter() bson.D {
	return bson.D{{Key: "_id", Value: bson.D{{Key: "$gte", Value: r.start}, {Key: "$lt", Value: r.end}}}}
}

func (q Query) idRange() idRange {
	r := everyID(q.Tenant)
	prefix := r.start
	if q.CreatedFrom != nil {
		r.start = prefix + ids.Bound(IDPrefix, *q.CreatedFrom)
	}
	if q.CreatedBefore != nil {
		r.end = prefix + ids.Bound(IDPrefix, *q.CreatedBefore)
	}
	if q.Sort != ByCreation {
		return r
	}
	low, high, beside := q.After.ID, q.Through.ID, justAfter
	if q.Descending {
		low, high, beside = high, low, justBefore
	}
	if low != "" {
		r.start = max(r.start, beside(prefix+low))
	}
	if high != "" {
		r.end = min(r.end, beside(prefix+high))
	}
	return r
}

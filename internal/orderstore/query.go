package orderstore

import (
	"regexp"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/ids"
	"github.com/orderfeed/orderfeed/internal/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Filter selects orders. An unset field selects all. Ranges include their start and exclude their end.
type Filter struct {
	// Statuses and CustomerID never filter a tombstone out.
	Statuses      []contract.Status `bson:"statuses,omitempty"`
	CustomerID    string            `bson:"customerId,omitempty"`
	IDs           []string          `bson:"ids,omitempty"`
	ExternalID    string            `bson:"externalId,omitempty"`
	CreatedFrom   *time.Time        `bson:"createdFrom,omitempty"`
	CreatedBefore *time.Time        `bson:"createdBefore,omitempty"`
	UpdatedSince  *time.Time        `bson:"updatedSince,omitempty"`
	UpdatedBefore *time.Time        `bson:"updatedBefore,omitempty"`
}

// Sort is an order of versions.
type Sort int

// The sorts. The last two are one order, as updatedAt follows the sequence; BySequence needs no time in a Key.
const (
	ByCreation Sort = iota
	ByUpdate
	BySequence
)

// Kinds says whether a Query wants live orders, tombstones or both.
type Kinds int

// The kinds of a Query.
const (
	Live Kinds = iota
	LiveAndDeleted
	Deleted
)

// Key is where a version stands in a Sort. ByCreation reads only ID, and BySequence only Sequence.
type Key struct {
	ID        string `json:"i,omitempty" bson:"id,omitempty"`
	Sequence  int64  `json:"s,omitempty" bson:"seq,omitempty"`
	UpdatedAt int64  `json:"u,omitempty" bson:"updatedAt,omitempty"` // Unix milliseconds
}

// Query is a stretch of a tenant's orders, with one version of each.
type Query struct {
	Tenant string
	Filter
	Kinds      Kinds
	Sort       Sort
	Descending bool
	// At is the position whose state is read; nil is the head.
	At *Position
	// After is excluded and Through is included, both in the direction of the read. A zero Key is no bound.
	After, Through Key
}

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

// changeBounds limits the sequence and updatedAt. A key's time is implied by its sequence, but lets the index seek.
func (q Query) changeBounds(head Head) (conditions []bson.M) {
	bySeq := func(operator string, sequence int64) {
		conditions = append(conditions, bson.M{"seq": bson.M{operator: sequence}})
	}
	byTime := func(operator string, unixMilli int64) {
		conditions = append(conditions, bson.M{"updatedAt": bson.M{operator: bson.DateTime(unixMilli)}})
	}
	addKey := func(key Key, sequenceOperator, timeOperator string) {
		if q.Sort != ByCreation && key.Sequence != 0 {
			bySeq(sequenceOperator, key.Sequence)
			if q.Sort == ByUpdate {
				byTime(timeOperator, key.UpdatedAt)
			}
		}
	}
	if q.Descending {
		addKey(q.After, "$lt", "$lte")
		addKey(q.Through, "$gte", "$gte")
	} else {
		addKey(q.After, "$gt", "$gte")
		addKey(q.Through, "$lte", "$lte")
	}
	// At the head the test could exclude nothing, and would cost a scan a fifth of its time.
	if q.At != nil && q.At.Sequence < head.Sequence {
		bySeq("$lte", q.At.Sequence)
	}
	if q.UpdatedSince != nil {
		byTime("$gte", q.UpdatedSince.UnixMilli())
	}
	if q.UpdatedBefore != nil {
		byTime("$lt", q.UpdatedBefore.UnixMilli())
	}
	return conditions
}

// source is one of the three sets from which a Query is answered.
type source int

const (
	liveOrders source = iota
	// replacedOrders were live at the Query's position.
	replacedOrders
	tombstones
)

func (q Query) sources(head Head) (sources []source) {
	if q.Kinds != Deleted {
		sources = append(sources, liveOrders)
		if q.At != nil && q.At.Sequence < head.Sequence {
			sources = append(sources, replacedOrders)
		}
	}
	if q.Kinds != Live {
		sources = append(sources, tombstones)
	}
	return sources
}

// plan is how one source is read. The index is always named: a guess by the planner could scan a whole tenant.
type plan struct {
	collection  *mongo.Collection
	filter      bson.D
	sort, index bson.D
}

func (s *Store) plan(q Query, from source, head Head) plan {
	p := plan{collection: s.history, filter: q.idRange().filter(), index: q.index(from, head)}
	match := func(field, value string) { p.filter = append(p.filter, bson.E{Key: field, Value: value}) }
	if p.index[0].Key == "tenant" {
		match("tenant", q.Tenant)
	}
	conditions := q.changeBounds(head)
	if len(q.IDs) > 0 {
		conditions = append(conditions, q.wantedIDs())
	}
	if len(conditions) > 0 {
		p.filter = append(p.filter, bson.E{Key: "$and", Value: conditions})
	}
	if len(q.Statuses) == 0 && slices.Equal(p.index, byStatus) {
		q.Statuses = contract.Statuses
	}
	if q.ExternalID != "" {
		match("externalId", q.ExternalID)
	}
	if q.CustomerID != "" && from != tombstones {
		match("customerId", q.CustomerID)
	}
	if len(q.Statuses) > 0 && from != tombstones {
		p.filter = append(p.filter, bson.E{Key: "status", Value: bson.M{"$in": q.Statuses}})
	}
	switch from {
	case liveOrders:
		p.collection = s.orders
	case replacedOrders:
		p.filter = append(p.filter, bson.E{Key: "until", Value: bson.M{"$gt": q.At.Sequence}})
	case tombstones:
		p.filter = append(p.filter, bson.E{Key: "deleted", Value: true})
	}

	fields := []string{"_id"}
	if q.Sort != ByCreation {
		fields = []string{"seq"}
		if slices.Equal(p.index, byUpdate) {
			fields = []string{"updatedAt", "seq"}
		}
	}
	if q.Descending {
		for i := range fields {
			fields[i] = "-" + fields[i]
		}
	}
	p.sort = mongodb.Keys(fields...)
	return p
}

// wantedIDs matches the filter's ids. It goes by prefix, as a key in the history ends in a version.
func (q Query) wantedIDs() bson.M {
	prefixes := make([]bson.Regex, len(q.IDs))
	for i, id := range q.IDs {
		prefixes[i].Pattern = "^" + regexp.QuoteMeta(q.Tenant+"/"+id)
	}
	return bson.M{"_id": bson.M{"$in": prefixes}}
}

// recentChanges is how far behind the head a position may be for the versions replaced since to be few enough to find
// by that fact. For an older one, the history is read in the Query's order.
const recentChanges = 20_000

// index chooses a source's index. Several ids are found through a secondary index, because for $in MongoDB scans a
// clustered collection from the least value to the greatest.
func (q Query) index(from source, head Head) bson.D {
	switch {
	case len(q.IDs) > 0:
		return [...]bson.D{liveOrders: byStatus, replacedOrders: byUntil, tombstones: byDeleted}[from]
	case from != replacedOrders && q.ExternalID != "":
		return byExternalID
	case from == liveOrders && q.CustomerID != "":
		return byCustomer
	case from == replacedOrders && head.Sequence-q.At.Sequence <= recentChanges:
		return byUntil
	case q.Sort == BySequence || q.Sort == ByUpdate && from == replacedOrders:
		return bySequence
	case q.Sort == ByUpdate:
		return byUpdate
	case from == tombstones:
		return byDeleted
	case from == liveOrders && len(q.Statuses) > 0:
		return byStatus
	default:
		return byID
	}
}

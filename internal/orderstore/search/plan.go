package search

import (
	"regexp"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// changeBounds limits the sequence and updatedAt. A key's time is implied by its sequence, but lets the index seek.
func (q Query) changeBounds(head orderstore.Head) (conditions []bson.M) {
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

func (q Query) sources(head orderstore.Head) (sources []source) {
	if q.Kinds != Deleted {
		sources = append(sources, liveOrders)
	}
	if q.Kinds != Live {
		sources = append(sources, tombstones)
	}
	// These come last, as only the others' cut keeps their read short.
	if q.Kinds != Deleted && q.At != nil && q.At.Sequence < head.Sequence {
		sources = append(sources, replacedOrders)
	}
	return sources
}

// plan is how one source is read. The index is always named: a guess by the planner could scan a whole tenant.
type plan struct {
	collection  *mongo.Collection
	filter      bson.D
	sort, index bson.D
}

// plan reads a source through an index that suits the order via. If that is not the Query's own, MongoDB sorts.
func (r *Reader) plan(q Query, via Sort, from source, head orderstore.Head) plan {
	p := plan{collection: r.store.History, index: q.index(via, from)}
	match := func(field, value string) { p.filter = append(p.filter, bson.E{Key: field, Value: value}) }
	byTenant := p.index[0].Key == "tenant"
	if byTenant {
		match("tenant", q.Tenant)
	}
	// Such an index lacks the _id, so a needless test of it would make a count fetch every document.
	if span := q.idRange(); !byTenant || span != orderstore.EveryID(q.Tenant) || mongodb.Routed(r.store.DB) {
		p.filter = append(p.filter, span.Filter()...)
	}
	conditions := q.changeBounds(head)
	if len(q.IDs) > 0 {
		conditions = append(conditions, q.wantedIDs())
	}
	if len(conditions) > 0 {
		p.filter = append(p.filter, bson.E{Key: "$and", Value: conditions})
	}
	if len(q.Statuses) == 0 && slices.Equal(p.index, orderstore.StatusIndex) {
		q.Statuses = contract.Statuses
	}
	if q.ExternalID != "" {
		match("externalId", q.ExternalID)
	}
	if from != tombstones {
		p.filter = append(p.filter, q.liveConditions()...)
	}
	switch from {
	case liveOrders:
		p.collection = r.store.Live
	case replacedOrders:
		p.filter = append(p.filter, bson.E{Key: "until", Value: bson.M{"$gt": q.At.Sequence}})
	case tombstones:
		p.filter = append(p.filter, bson.E{Key: "deleted", Value: true})
	}

	fields := []string{"_id"}
	if q.Sort != ByCreation {
		fields = []string{"seq"}
		if slices.Equal(p.index, orderstore.UpdateIndex) {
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

// liveConditions test the fields that a tombstone lacks.
func (f Filter) liveConditions() (conditions bson.D) {
	if f.CustomerID != "" {
		conditions = append(conditions, bson.E{Key: "customerId", Value: f.CustomerID})
	}
	if f.looksUp() {
		conditions = append(conditions, bson.E{Key: codec.LookupField, Value: bson.M{"$all": f.lookupKeys()}})
	}
	if len(f.Statuses) > 0 {
		conditions = append(conditions, bson.E{Key: "status", Value: bson.M{"$in": f.Statuses}})
	}
	if f.SKU != "" {
		conditions = append(conditions, bson.E{Key: "items.sku", Value: f.SKU})
	}
	paid := bson.M{}
	if f.PaidFrom != nil {
		paid["$gte"] = *f.PaidFrom
	}
	if f.PaidBefore != nil {
		paid["$lt"] = *f.PaidBefore
	}
	if len(paid) > 0 {
		conditions = append(conditions, bson.E{Key: "paidAt", Value: paid})
	}
	return conditions
}

// wantedIDs matches the filter's ids. It goes by prefix, as a key in the history ends in a version.
func (q Query) wantedIDs() bson.M {
	prefixes := make([]bson.Regex, len(q.IDs))
	for i, id := range q.IDs {
		prefixes[i].Pattern = "^" + regexp.QuoteMeta(q.Tenant+"/"+id)
	}
	return bson.M{"_id": bson.M{"$in": prefixes}}
}

// namesFew tells whether the filter alone chooses the index, whatever the order.
func (q Query) namesFew() bool {
	return len(q.IDs) > 0 || q.ExternalID != "" || (q.CustomerID != "" || q.looksUp()) && q.Kinds == Live
}

// index chooses a source's index. Several ids are found through a secondary index, because for $in MongoDB scans a
// clustered collection from the least value to the greatest.
func (q Query) index(via Sort, from source) bson.D {
	switch {
	case len(q.IDs) > 0:
		return [...]bson.D{
			liveOrders: orderstore.StatusIndex, replacedOrders: orderstore.UntilIndex, tombstones: orderstore.DeletedIndex,
		}[from]
	case from != replacedOrders && q.ExternalID != "":
		return orderstore.ExternalIDIndex
	case from == liveOrders && q.looksUp():
		return orderstore.LookupIndex
	case from == liveOrders && q.CustomerID != "":
		return orderstore.CustomerIndex
	case via == byReplacement:
		return orderstore.UntilIndex
	case via == BySequence || via == ByUpdate && from == replacedOrders:
		return orderstore.SequenceIndex
	case via == ByUpdate:
		return orderstore.UpdateIndex
	case from == tombstones:
		return orderstore.DeletedIndex
	case from == liveOrders && len(q.Statuses) > 0:
		return orderstore.StatusIndex
	default:
		return orderstore.IDIndex
	}
}

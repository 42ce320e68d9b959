package search

import (
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/orderstore"
)

func (q Query) idRange() orderstore.IDRange {
	span := orderstore.EveryID(q.Tenant)
	prefix := span.Start
	if q.CreatedFrom != nil {
		span.Start = prefix + ids.Bound(orderstore.IDPrefix, *q.CreatedFrom)
	}
	if q.CreatedBefore != nil {
		span.End = prefix + ids.Bound(orderstore.IDPrefix, *q.CreatedBefore)
	}
	if q.Sort != ByCreation {
		return span
	}
	low, high, beside := q.After.ID, q.Through.ID, orderstore.JustAfter
	if q.Descending {
		low, high, beside = high, low, orderstore.JustBefore
	}
	if low != "" {
		span.Start = max(span.Start, beside(prefix+low))
	}
	if high != "" {
		span.End = min(span.End, beside(prefix+high))
	}
	return span
}

package search

import "reflect"

// SlowToList reports whether one page may have to pass over many orders, because no index serves both the filter and
// the sort.
func (q Query) SlowToList() bool {
	switch {
	case q.namesOrders():
		return false
	case q.CustomerID != "" && (q.Sort != ByCreation || len(q.Statuses) > 0):
		return true
	case q.Sort == ByCreation:
		return q.narrowsUpdates()
	}
	return q.narrowsIDs()
}

// SlowToCount reports whether Count may have to pass over many orders.
func (q Query) SlowToCount() bool { return !q.namesOrders() && !q.selectsAllLive() }

// namesOrders tells whether the filter leaves only a few versions. An email or a reference leaves every tombstone.
func (q Query) namesOrders() bool {
	return len(q.IDs) > 0 || q.ExternalID != "" || q.looksUp() && q.Kinds == Live
}

func (q Query) selectsAllLive() bool {
	return q.After == (Key{}) && q.Through == (Key{}) && q.Kinds == Live && reflect.ValueOf(q.Filter).IsZero()
}

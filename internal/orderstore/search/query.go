package search

import (
	"time"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Filter selects orders. An unset field selects all. Ranges include their start and exclude their end.
type Filter struct {
	// Only the ids and the times of creation and update can filter a tombstone out.
	Statuses      []contract.Status `bson:"statuses,omitempty"`
	CustomerID    string            `bson:"customerId,omitempty"`
	Email         string            `bson:"email,omitempty"`     // in any letter case
	Reference     string            `bson:"reference,omitempty"` // of a payment or a refund, or a tracking number
	IDs           []string          `bson:"ids,omitempty"`
	ExternalID    string            `bson:"externalId,omitempty"`
	CreatedFrom   *time.Time        `bson:"createdFrom,omitempty"`
	CreatedBefore *time.Time        `bson:"createdBefore,omitempty"`
	UpdatedSince  *time.Time        `bson:"updatedSince,omitempty"`
	UpdatedBefore *time.Time        `bson:"updatedBefore,omitempty"`
	// No index serves these three, so a read passes over all that the other fields select. Only exports use them.
	PaidFrom   *time.Time `bson:"paidFrom,omitempty"`
	PaidBefore *time.Time `bson:"paidBefore,omitempty"`
	SKU        string     `bson:"sku,omitempty"` // of any item
}

// narrowsUpdates and narrowsIDs tell whether the filter leaves only part of an index that is in update order, and of one
// that is in the order of ids.
func (f Filter) narrowsUpdates() bool { return f.UpdatedSince != nil || f.UpdatedBefore != nil }

func (f Filter) narrowsIDs() bool {
	return f.CreatedFrom != nil || f.CreatedBefore != nil || len(f.Statuses) > 0
}

// looksUp tells whether the filter has a value for the lookup index.
func (f Filter) looksUp() bool { return f.Email != "" || f.Reference != "" }

// lookupKeys are those that a live order must all have.
func (f Filter) lookupKeys() (keys []string) {
	if f.Reference != "" {
		keys = append(keys, codec.ReferenceKey(f.Reference))
	}
	if f.Email != "" {
		keys = append(keys, codec.EmailKey(f.Email))
	}
	return keys
}

// Sort is an order of versions.
type Sort int

// The sorts. ByUpdate and BySequence are one order, as updatedAt follows the sequence; the latter needs no time in a Key.
const (
	ByCreation Sort = iota
	ByUpdate
	BySequence
	// byReplacement is no Query's order. It reads the history through the sequence until which each version held.
	byReplacement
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
	// Tag shows whether the version with the Sequence is still the same one.
	Tag int32 `json:"t,omitempty" bson:"-"`
}

// KeyOf is where a version stands in a list.
func KeyOf(version codec.Version) Key {
	return Key{ID: string(version.ID()), Sequence: version.Sequence(), UpdatedAt: version.UpdatedAt().UnixMilli(), Tag: version.Tag()}
}

// Query is a range of a tenant's orders, with one version of each.
type Query struct {
	Tenant string
	Filter
	Kinds      Kinds
	Sort       Sort
	Descending bool
	// At is the position whose state is read; nil is the head.
	At *orderstore.Position
	// After is excluded and Through is included, both in the direction of the read. A zero Key is no bound.
	After, Through Key
}

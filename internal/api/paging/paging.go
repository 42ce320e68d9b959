// Package paging is keyset paging for every collection. A cursor is a signed token that carries its query and the key
// of the row at which it stands, so any instance can continue a walk and no other tenant or query can use it.
package paging

import (
	"encoding/json"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// MaxPageBytes ends a page early. A page always has one item, however large.
const MaxPageBytes = 4 << 20

// Params lists the query parameters of a collection: those of paging, and its own.
func Params(own ...string) []string { return slices.Concat([]string{"limit", "cursor", "count"}, own) }

// Limit reads the size of the page.
func Limit(r *httpapi.Request) int {
	return r.Query.Int("limit", contract.DefaultPageLimit, 1, contract.MaxPageLimit)
}

// Walk is one step of a walk through a collection that a Query selects and a Key orders.
type Walk[Query, Key comparable] struct {
	Query Query `json:"q,omitzero"`
	// From is the key to go on from, itself excluded. The zero key is the end of the collection.
	From Key `json:"k,omitzero"`
	// Backward steps read against the collection's order.
	Backward bool `json:"b,omitzero"`
	// Notes are stored in the walk's cursors, but a request need not match them.
	Notes Notes `json:"n,omitzero"`

	Limit int  `json:"-"`
	Count bool `json:"-"`
	// Resumed is true if the request had a cursor.
	Resumed bool `json:"-"`

	keys    *keyring.Keyring
	purpose string
}

// Notes are what a list of orders remembers from its first page.
type Notes struct {
	FeedCursor  string   `json:"c,omitempty"`
	UpdatedAsOf string   `json:"t,omitempty"`
	Fields      []string `json:"f,omitempty"`
}

// Begin reads the paging parameters, and fails on any fault in the request's query so far. query is what the request
// asks for; unless it is explicit, a cursor's own query replaces it.
func Begin[Key, Query comparable](keys *keyring.Keyring, r *httpapi.Request, collection string, query Query, explicit bool,
) (*Walk[Query, Key], error) {
	walk := &Walk[Query, Key]{
		Limit: Limit(r), Count: r.Query.Bool("count", false), keys: keys, purpose: r.Caller.Tenant + "/" + collection,
	}
	cursor := r.Query.Text("cursor")
	if err := r.Query.Err(); err != nil {
		return nil, err
	}
	walk.Resumed = cursor != ""
	if !walk.Resumed {
		walk.Query = query
		return walk, nil
	}
	payload, valid := keys.Verify(walk.purpose, cursor)
	if valid {
		valid = json.Unmarshal(payload, walk) == nil
	}
	if !valid {
		return nil, InvalidCursor("is not a cursor of this collection and tenant; send nextCursor or prevCursor unchanged")
	}
	if explicit && walk.Query != query {
		return nil, InvalidCursor("belongs to other filters or another sort; send it alone or with the same ones")
	}
	return walk, nil
}

// InvalidCursor is the error for a cursor that cannot be used.
func InvalidCursor(reason string) error {
	return contract.FieldError(contract.CodeInvalidCursor, contract.Detail{Field: "cursor", Reason: reason})
}

// Bytes is the size of the rows.
func Bytes[Row ~[]byte](rows []Row) (size int) {
	for _, row := range rows {
		size += len(row)
	}
	return size
}

// Fit returns the first rows that make a page of about MaxPageBytes at most, and whether it left any out.
func Fit[Row ~[]byte](rows []Row) ([]Row, bool) {
	size := 0
	for i, row := range rows {
		size += len(row)
		if size > MaxPageBytes && i > 0 {
			return rows[:i], true
		}
	}
	return rows, false
}

// Finish takes the rows that a step read, in the order read, and whether more lie beyond them. It puts the rows in the
// collection's order and describes the page.
func Finish[Row any, Query, Key comparable](walk *Walk[Query, Key], rows []Row, more bool, key func(Row) Key) contract.PageInfo {
	var first, last, end Key
	hasNext, hasPrevious := more, walk.From != end
	if walk.Backward {
		slices.Reverse(rows)
		hasNext, hasPrevious = hasPrevious, hasNext
	}
	// Nothing lies beyond an empty page, so the way back from it starts at the collection's end.
	if len(rows) > 0 {
		first, last = key(rows[0]), key(rows[len(rows)-1])
	}
	info := contract.PageInfo{Limit: walk.Limit, HasMore: hasNext}
	if hasNext {
		info.NextCursor = walk.cursor(last, false)
	}
	if hasPrevious {
		info.PrevCursor = walk.cursor(first, true)
	}
	return info
}

func (w Walk[Query, Key]) cursor(from Key, backward bool) *string {
	w.From, w.Backward = from, backward
	payload, _ := json.Marshal(w) // Queries and keys are plain strings and numbers.
	return new(w.keys.Sign(w.purpose, payload))
}

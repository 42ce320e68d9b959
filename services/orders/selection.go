package orders

import (
	"math"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxIDs keeps a cursor, which carries them, short enough for a URL.
const maxIDs = 250

// selectionParams are the parameters that bind a cursor.
var selectionParams = []string{
	"status", "ids", "customerId", "externalId", "email", "reference", "fromDate", "toDate",
	"updatedSince", "updatedBefore", "includeDeleted", "sort", "consistency",
}

// selection is a list's filters and sort in one spelling, so that two requests for the same list are equal.
// It is stored in cursors: its JSON names must stay.
type selection struct {
	Statuses       string  `json:"st,omitempty"`
	IDs            string  `json:"id,omitempty"`
	CustomerID     string  `json:"cu,omitempty"`
	ExternalID     string  `json:"ex,omitempty"`
	Email          string  `json:"em,omitempty"`
	Reference      string  `json:"rf,omitempty"`
	CreatedFrom    instant `json:"cf,omitzero"`
	CreatedBefore  instant `json:"cb,omitzero"`
	UpdatedSince   instant `json:"us,omitzero"`
	UpdatedBefore  instant `json:"ub,omitzero"`
	IncludeDeleted bool    `json:"de,omitempty"`
	ByUpdate       bool    `json:"bu,omitempty"`
	Descending     bool    `json:"re,omitempty"`
	Snapshot       bool    `json:"sn,omitempty"`
}

// instant is Unix milliseconds, shifted so that every time is positive and 0 means unset.
type instant int64

const instantShift = math.MaxInt64 >> 16

func (i instant) time() *time.Time {
	if i == 0 {
		return nil
	}
	return new(time.UnixMilli(int64(i) - instantShift))
}

func readInstant(query *input.Query, name string, parse func(string) (time.Time, error)) instant {
	return input.Param(query, name, 0, func(text string) (instant, error) {
		parsed, err := parse(text)
		return instant(parsed.UnixMilli() + instantShift), err
	})
}

func readSelection(query *input.Query) selection {
	for _, name := range selectionParams {
		// Taking it as no filter would hand a caller with an empty variable every order.
		if query.Blank(name) {
			query.Faults.Add(name, "is empty; give a value or leave the parameter out")
		}
	}
	wanted := input.ListParam(query, "ids", parseID)
	if len(wanted) > maxIDs {
		query.Faults.Add("ids", "must list at most %d ids", maxIDs)
	}
	s := selection{
		Statuses:      strings.Join(input.ListParam(query, "status", parseStatus), ","),
		IDs:           strings.Join(wanted, ","),
		CustomerID:    input.Param(query, "customerId", "", input.ParseIdentifier),
		ExternalID:    input.Param(query, "externalId", "", input.ParseIdentifier),
		Email:         input.Param(query, "email", "", parseEmail),
		Reference:     input.Param(query, "reference", "", input.ParseIdentifier),
		CreatedFrom:   readInstant(query, "fromDate", input.ParseTime),
		CreatedBefore: readInstant(query, "toDate", input.ParseRangeEnd),
		UpdatedSince:  readInstant(query, "updatedSince", input.ParseTime),
		UpdatedBefore: readInstant(query, "updatedBefore", input.ParseTime),
		Snapshot:      input.Param(query, "consistency", "", input.OneOf("live", "snapshot")) == "snapshot",
	}
	if s.CreatedBefore != 0 && s.CreatedBefore < s.CreatedFrom {
		query.Faults.Add("toDate", "is before fromDate")
	}
	if s.UpdatedBefore != 0 && s.UpdatedBefore < s.UpdatedSince {
		query.Faults.Add("updatedBefore", "is before updatedSince")
	}
	polling, sort := s.UpdatedSince != 0, "createdAt"
	if polling {
		sort = "updatedAt"
	}
	sort = input.Param(query, "sort", sort, input.OneOf("createdAt", "-createdAt", "updatedAt", "-updatedAt"))
	sort, s.Descending = strings.CutPrefix(sort, "-")
	s.ByUpdate, s.IncludeDeleted = sort == "updatedAt", query.Bool("includeDeleted", polling)
	return s
}

func parseStatus(text string) (string, error) {
	status, err := input.ParseStatus(text)
	return string(status), err
}

func parseEmail(text string) (string, error) {
	email, err := input.ParseIdentifier(text)
	return codec.FoldEmail(email), err
}

// parseID turns what cannot be an order's id into an id that no order has.
func parseID(text string) (string, error) {
	if !ids.Valid(orderstore.IDPrefix, text) {
		return orderstore.IDPrefix + "none", nil
	}
	return text, nil
}

// pinned tells whether the walk reads the state at its first page throughout. A walk from the newest change must: an order
// that changes would move behind it, and be on no page.
func (s selection) pinned() bool { return s.Snapshot || s.ByUpdate && s.Descending }

func (s selection) query(tenant string) search.Query {
	query := search.Query{Tenant: tenant, Descending: s.Descending, Filter: search.Filter{
		CustomerID: s.CustomerID, ExternalID: s.ExternalID, Email: s.Email, Reference: s.Reference,
		CreatedFrom: s.CreatedFrom.time(), CreatedBefore: s.CreatedBefore.time(),
		UpdatedSince: s.UpdatedSince.time(), UpdatedBefore: s.UpdatedBefore.time(),
	}}
	if s.Statuses != "" {
		for status := range strings.SplitSeq(s.Statuses, ",") {
			query.Statuses = append(query.Statuses, contract.Status(status))
		}
	}
	if s.IDs != "" {
		query.IDs = strings.Split(s.IDs, ",")
	}
	if s.ByUpdate {
		query.Sort = search.ByUpdate
	}
	if s.IncludeDeleted {
		query.Kinds = search.LiveAndDeleted
	}
	return query
}

package orders

import (
	"cmp"
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/admission"
	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxOffset bounds page=N, which has to pass over every earlier row.
const maxOffset = 10_000

var listParams = paging.Params(append([]string{"fields", "page"}, selectionParams...)...)

type listWalk = paging.Walk[selection, search.Key]

func (s *Service) list(w http.ResponseWriter, r *httpapi.Request) error {
	walk, offset, err := s.beginList(r)
	if err != nil {
		return err
	}
	ctx, query := r.Context(), walk.Query.query(r.Caller.Tenant)
	query.At, err = s.placeWalk(ctx, query.Tenant, walk)
	if err != nil {
		return err
	}
	if offset > 0 || query.SlowToList() || walk.Count && query.SlowToCount() {
		if err := r.Ticket.Take(ctx, admission.SlowQueries, 1); err != nil {
			return err
		}
	}
	if err := r.Ticket.BeginRead(ctx, walk.Limit); err != nil {
		return err
	}
	listing, err := s.readPage(ctx, query, walk, offset)
	if err != nil {
		return err
	}
	r.Ticket.NoteRead(paging.Bytes(listing.Versions))
	// A short numbered page would leave rows on no page at all, so it gets all that one read gives.
	versions, cut := listing.Versions, false
	if !r.Query.Has("page") {
		versions, cut = paging.Fit(versions)
	} else if listing.More && len(versions) < walk.Limit {
		r.Query.Faults.Add("limit", "makes a page of over 16 MiB; lower it to %d, or follow nextCursor without page", len(versions))
		return r.Query.Err()
	}
	info := paging.Finish(walk, versions, listing.More || cut, search.KeyOf)
	if walk.Count {
		count, err := s.search.Count(ctx, query)
		if err != nil {
			return err
		}
		info.TotalCount = &count
	}
	return paging.Send(w, versions, info, walk.Notes, func(json []byte, version codec.Version) []byte {
		return version.AppendJSON(json, walk.Notes.Fields...)
	})
}

func (s *Service) beginList(r *httpapi.Request) (walk *listWalk, offset int, err error) {
	selected := readSelection(r.Query)
	customer := r.Var("customerId")
	if customer != "" && cmp.Or(selected.CustomerID, customer) != customer {
		r.Query.Faults.Add("customerId", "differs from the customer in the path")
	}
	selected.CustomerID = cmp.Or(customer, selected.CustomerID)
	fields := input.ListParam(r.Query, "fields", input.ParseOrderField)
	page := r.Query.Int("page", 1, 1, maxOffset)
	if r.Query.Has("page") && r.Query.Has("cursor") {
		r.Query.Faults.Add("page", "cannot be combined with cursor")
	}
	walk, err = paging.Begin[search.Key](s.Keys, r, "orders", selected, r.Query.Has(selectionParams...))
	if err != nil {
		return nil, 0, err
	}
	if customer != "" && walk.Query.CustomerID != customer {
		return nil, 0, paging.InvalidCursor("belongs to another customer's list")
	}
	offset = (page - 1) * walk.Limit
	if offset >= maxOffset {
		r.Query.Faults.Add("page", "reaches past row %d; follow nextCursor or narrow the filters", maxOffset)
	}
	if fields != nil {
		walk.Notes.Fields = fields
	}
	return walk, offset, r.Query.Err()
}

// placeWalk notes the head on a walk's first page. On a later page it checks that no restore has undone what the walk
// builds on. It returns the position whose state the walk reads, or nil for the present.
func (s *Service) placeWalk(ctx context.Context, tenant string, walk *listWalk) (*orderstore.Position, error) {
	if !walk.Resumed {
		head, err := s.Store.Head(ctx, tenant)
		if err != nil {
			return nil, err
		}
		walk.Notes.FeedCursor = head.Position().Cursor(tenant)
		walk.Notes.UpdatedAsOf = contract.NewTime(head.Time).String()
	}
	// Ids keep their order through any restore.
	if !walk.Query.pinned() && !walk.Query.ByUpdate {
		return nil, nil
	}
	start, err := orderstore.ParseCursor(tenant, walk.Notes.FeedCursor)
	if err != nil {
		return nil, err
	}
	if walk.Resumed {
		latest := start
		if !walk.Query.pinned() && walk.From.Sequence > start.Sequence {
			latest.Sequence, latest.Tag = walk.From.Sequence, walk.From.Tag
		}
		err = s.Store.Snapshot(ctx, tenant, func(ctx context.Context, head orderstore.Head) error {
			return s.Store.CheckHistory(ctx, head, latest)
		})
	}
	if err != nil || !walk.Query.pinned() {
		return nil, err
	}
	return &start, nil
}

func (s *Service) readPage(ctx context.Context, query search.Query, walk *listWalk, offset int) (search.Listing, error) {
	if offset > 0 {
		var err error
		walk.From, err = s.search.Seek(ctx, query, offset)
		if err != nil {
			return search.Listing{}, err
		}
	}
	query.After, query.Descending = walk.From, query.Descending != walk.Backward
	listing, err := s.search.List(ctx, query, walk.Limit)
	if err != nil || !walk.Query.Snapshot {
		return listing, err
	}
	// A snapshot promises the committed state, as an export does.
	for _, version := range listing.Versions {
		if _, err := version.Content(); err != nil {
			return listing, err
		}
	}
	return listing, nil
}

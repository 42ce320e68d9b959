package orders

import (
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// itemKey holds a walk through an order's items to the version at which it began.
type itemKey struct {
	Version int64 `json:"v"`
	Line    int   `json:"l"`
}

func (s *Service) listItems(w http.ResponseWriter, r *httpapi.Request) error {
	id := r.Var("id")
	walk, err := paging.Begin[itemKey](s.Keys, r, "items", id, true)
	if err != nil {
		return err
	}
	version, err := s.versionOrLive(r.Context(), r.Caller.Tenant, id, walk.From.Version)
	if err != nil {
		return err
	}
	order, err := version.Order()
	if err != nil {
		return err
	}
	items, step := order.Items, 1
	if walk.Backward {
		step = -1
	}
	var lines []int
	line := walk.From.Line + step
	for ; line >= 1 && line <= len(items) && len(lines) < walk.Limit; line += step {
		lines = append(lines, line)
	}
	page := contract.Page[contract.Item]{Items: make([]contract.Item, len(lines))}
	keyOf := func(line int) itemKey { return itemKey{version.Number(), line} }
	page.Page = paging.Finish(walk, lines, line >= 1 && line <= len(items), keyOf)
	for i, line := range lines {
		page.Items[i] = items[line-1]
	}
	if walk.Count {
		page.Page.TotalCount = new(int64(len(items)))
	}
	return httpapi.JSON(w, http.StatusOK, page)
}

// versionOrLive returns a version of a live order, or with number 0 its latest.
func (s *Service) versionOrLive(ctx context.Context, tenant, id string, number int64) (codec.Version, error) {
	live, err := s.search.Get(ctx, tenant, id)
	if err != nil || number == 0 || live.Number() == number {
		return live, err
	}
	listing, _, err := s.search.Versions(ctx, search.VersionQuery{Tenant: tenant, ID: id, Beyond: number - 1, Limit: 1})
	if err != nil {
		return nil, err
	}
	if len(listing.Versions) == 0 || listing.Versions[0].Number() != number {
		return nil, contract.Errorf(contract.CodeCursorExpired, "The order's items have changed since this cursor. Start again without it.")
	}
	return listing.Versions[0], nil
}

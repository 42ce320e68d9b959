package orders

import (
	"net/http"
	"slices"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
)

func (s *Service) listVersions(w http.ResponseWriter, r *httpapi.Request) error {
	id := r.Var("id")
	included := input.ListParam(r.Query, "include", input.OneOf("action", "actor", "actorName"))
	walk, err := paging.Begin[int64](s.Keys, r, "versions", id, true)
	if err != nil {
		return err
	}
	if included != nil {
		walk.Notes.Fields = included
	}
	if err := r.Ticket.BeginRead(r.Context(), walk.Limit); err != nil {
		return err
	}
	listing, total, err := s.search.Versions(r.Context(), search.VersionQuery{
		Tenant: r.Caller.Tenant, ID: id, Beyond: walk.From, Descending: walk.Backward, Limit: walk.Limit, Count: walk.Count,
	})
	if err != nil {
		return err
	}
	r.Ticket.NoteRead(paging.Bytes(listing.Versions))
	versions, cut := paging.Fit(listing.Versions)
	info := paging.Finish(walk, versions, listing.More || cut, codec.Version.Number)
	if walk.Count {
		info.TotalCount = &total
	}
	var actorNames map[string]string
	if slices.Contains(walk.Notes.Fields, "actorName") {
		actorNames, err = s.APIKeys.Names(r.Context(), r.Caller.Tenant, actorsOf(versions))
		if err != nil {
			return err
		}
	}
	return paging.Send(w, versions, info, paging.Notes{}, func(json []byte, version codec.Version) []byte {
		return appendVersion(json, version, walk.Notes.Fields, actorNames)
	})
}

func actorsOf(versions []codec.Version) (actors []string) {
	for _, version := range versions {
		actors = append(actors, string(version.Stamp().Actor))
	}
	return slices.Compact(actors)
}

// appendVersion appends the order's JSON, with the included members after its own.
func appendVersion(json []byte, version codec.Version, included []string, actorNames map[string]string) []byte {
	json = version.AppendJSON(json)
	if len(included) == 0 {
		return json
	}
	stamp := version.Stamp()
	json = json[:len(json)-len("}")]
	if slices.Contains(included, "action") {
		json = codec.AppendMember(json, "action", stamp.Action)
	}
	if slices.Contains(included, "actor") {
		json = codec.AppendMember(json, "actor", stamp.Actor)
	}
	json = codec.AppendMember(json, "actorName", []byte(actorNames[string(stamp.Actor)]))
	return append(json, '}')
}

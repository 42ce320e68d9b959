package orders

import (
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (s *Service) get(w http.ResponseWriter, r *httpapi.Request) error {
	fields := input.ListParam(r.Query, "fields", input.ParseOrderField)
	if err := r.Query.Err(); err != nil {
		return err
	}
	version, err := s.search.Get(r.Context(), r.Caller.Tenant, r.Var("id"))
	switch {
	case err != nil:
		return err
	case failsIfMatch(r, version):
		return rules.VersionMismatch(version.Number())
	case failsIfNoneMatch(r, version):
		httpapi.Send(w, idempotency.Response{Status: http.StatusNotModified, ETag: etag(version)})
	default:
		httpapi.Send(w, orderResponse(version, fields...))
	}
	return nil
}

func orderResponse(version codec.Version, fields ...string) idempotency.Response {
	body := version.AppendJSON(make([]byte, 0, len(version)), fields...)
	return idempotency.Response{Status: http.StatusOK, ETag: etag(version), Body: body}
}

func (s *Service) digest(w http.ResponseWriter, r *httpapi.Request) error {
	head, err := s.Store.Head(r.Context(), r.Caller.Tenant)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, contract.HeadState{
		State: head.State(), ContentDigest: head.ContentDigest(),
		Sequence: head.Sequence, FeedCursor: head.Position().Cursor(head.Tenant),
	})
}

func (s *Service) me(w http.ResponseWriter, r *httpapi.Request) error {
	return httpapi.JSON(w, http.StatusOK, contract.Me{ServerID: s.Keys.ServerID, Tenant: r.Caller.Tenant, Scopes: r.Caller.Scopes})
}

package export

import (
	"encoding/binary"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// A token stands in for one API key on one export's events, since a browser's EventSource can send no header. It holds
// its expiry in 8 bytes, and then the key's hash.

const tokenParam = "token"

func tokenPurpose(jobID string) string { return "export-events/" + jobID }

// eventsToken gives a caller who came with a token the same one again, so that a token cannot renew itself.
func (s *Service) eventsToken(r *httpapi.Request, jobID string) string {
	if given := r.Query.Text(tokenParam); given != "" {
		return given
	}
	expiry := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(s.config.LinkLifetime).UnixMilli()))
	return s.Keys.Sign(tokenPurpose(jobID), append(expiry, r.Caller.Hash...))
}

// keyHashInToken returns "" if the request has no token.
func (s *Service) keyHashInToken(r *httpapi.Request) (string, error) {
	given := r.Query.Text(tokenParam)
	if given == "" {
		return "", nil
	}
	payload, ok := s.Keys.Verify(tokenPurpose(r.Var("id")), given)
	if !ok {
		return "", contract.Errorf(contract.CodeUnauthenticated, "The token is not this export's. Use its eventsUrl unchanged.")
	}
	if time.Now().UnixMilli() > int64(binary.BigEndian.Uint64(payload)) {
		return "", contract.Errorf(contract.CodeUnauthenticated, "This eventsUrl has expired. GET the export for a new one.")
	}
	return string(payload[8:]), nil
}

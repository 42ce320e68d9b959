package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/idempotency"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
)

// result is the answer to a write, and the deliveries that it made due.
type result struct {
	idempotency.Response
	due []schedule.Ref
}

func answer[Body any](status int, body Body, due ...schedule.Ref) (result, error) {
	encoded, err := httpapi.Marshal(body)
	return result{idempotency.Response{Status: status, Body: encoded}, due}, err
}

// write runs change in a transaction with the request's idempotency record.
func (s *Service) write(change func(context.Context, *httpapi.Request) (result, error)) httpapi.Handler {
	return func(w http.ResponseWriter, r *httpapi.Request) error {
		var made result
		apply := func(ctx context.Context) (_ idempotency.Response, err error) {
			made, err = change(ctx, r)
			return made.Response, err
		}
		response, err := s.ledger.Do(r.Context(), r.IdempotencyKey, apply)
		if err != nil {
			return err
		}
		s.dispatcher.Offer(made.due...)
		s.pusher.Revised()
		if response.Replayed {
			response.Body = hideURL(response.Body)
		}
		httpapi.Send(w, response)
		return nil
	}
}

// hideURL hides the URL of the endpoint or delivery in a recorded answer. Those of database format 1 show it.
func hideURL(body []byte) []byte {
	var recorded struct {
		URL string `json:"url"`
	}
	if json.Unmarshal(body, &recorded) != nil || recorded.URL == "" {
		return body
	}
	// Encoding a string cannot fail.
	whole, _ := httpapi.Marshal(recorded.URL)
	hidden, _ := httpapi.Marshal(secreturl.Hide(recorded.URL))
	return bytes.Replace(body, whole, hidden, 1)
}

package notify

import (
	"cmp"
	"context"
	"net/http"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (s *Service) callbackSecret(w http.ResponseWriter, r *httpapi.Request) error {
	secret, err := s.store.CallbackSecret(r.Context(), r.Caller.Tenant)
	if err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, contract.CallbackSecret{Secret: secret})
}

func (s *Service) rotateCallbackSecret(ctx context.Context, r *httpapi.Request) (result, error) {
	if err := input.NoFields(r.JSON); err != nil {
		return result{}, err
	}
	secret, err := s.store.RotateCallbackSecret(ctx, r.Caller.Tenant)
	if err != nil {
		return result{}, err
	}
	return answer(http.StatusOK, contract.CallbackSecret{Secret: secret})
}

func (s *Service) rotateEndpointSecret(ctx context.Context, r *httpapi.Request) (result, error) {
	endpoint, err := s.endpointToChange(ctx, r)
	if err := cmp.Or(err, input.NoFields(r.JSON)); err != nil {
		return result{}, err
	}
	rotated, secret, err := s.store.RotateEndpointSecret(ctx, endpoint)
	if err != nil {
		return result{}, err
	}
	return s.answerEndpoint(ctx, r, http.StatusOK, rotated, secret)
}

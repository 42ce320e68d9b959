package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ReceivedWebhook is a delivery whose signature and timestamp have been verified.
type ReceivedWebhook struct {
	contract.Webhook
	// ID is the same on every attempt. Delivery is at least once, so skip an ID already handled.
	ID string `json:"id"`
	// Orders is set in place of Data for the types orders.changed and feed.reset.
	Orders *contract.OrderChanges `json:"orders,omitempty"`
	// Body is the webhook as sent.
	Body json.RawMessage `json:"-"`
}

// NewWebhookHandler passes to handle each delivery that is signed with any of the secrets, and answers 204. If handle
// fails it answers 500, and the server tries again later. Anything unverified gets 401.
func NewWebhookHandler(handle func(context.Context, ReceivedWebhook) error, secrets ...string) (http.Handler, error) {
	if len(secrets) == 0 {
		return nil, errors.New("a webhook handler needs a secret")
	}
	receiver := &receiver{handle: handle}
	for i, secret := range secrets {
		verifier, err := standardwebhooks.NewWebhook(strings.TrimSpace(secret))
		if err != nil {
			return nil, fmt.Errorf("webhook secret %d is not a whsec_ secret: %w", i+1, err)
		}
		receiver.verifiers = append(receiver.verifiers, verifier)
	}
	return receiver, nil
}

type receiver struct {
	handle    func(context.Context, ReceivedWebhook) error
	verifiers []*standardwebhooks.Webhook
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "webhooks are sent by POST", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, contract.MaxWebhookBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if err := h.verify(body, r.Header); err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}
	received, err := decodeWebhook(r.Header.Get(standardwebhooks.HeaderWebhookID), body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if h.handle(r.Context(), received) != nil {
		http.Error(w, "the webhook was not handled", http.StatusInternalServerError)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

// decodeWebhook reads a body of any type in one pass.
func decodeWebhook(id string, body []byte) (ReceivedWebhook, error) {
	var decoded struct {
		Type      contract.WebhookType `json:"type"`
		Timestamp contract.Time        `json:"timestamp"`
		Data      struct {
			contract.ExportSummary
			contract.OrderChanges
		} `json:"data"`
	}
	err := json.Unmarshal(body, &decoded)
	received := ReceivedWebhook{
		ID: id, Body: body,
		Webhook: contract.Webhook{Type: decoded.Type, Timestamp: decoded.Timestamp, Data: decoded.Data.ExportSummary},
	}
	if decoded.Type == contract.WebhookOrdersChanged || decoded.Type == contract.WebhookFeedReset {
		received.Orders = &decoded.Data.OrderChanges
	}
	return received, err
}

func (h *receiver) verify(body []byte, header http.Header) (err error) {
	for _, verifier := range h.verifiers {
		err = verifier.Verify(body, header)
		if err == nil {
			break
		}
	}
	return err
}

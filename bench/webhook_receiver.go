package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// webhookReceiver answers 204, except that it hangs on paths under /hang/ and answers 410 while gone is set.
type webhookReceiver struct {
	url            string
	taken, hanging atomic.Int64
	gone           atomic.Bool
	// arrivals gets the time of each request to /timed.
	arrivals chan time.Time
}

func startWebhookReceiver(r *rig) *webhookReceiver {
	receiver := &webhookReceiver{arrivals: make(chan time.Time, 1)}
	server := httptest.NewServer(receiver)
	receiver.url = server.URL
	r.afterScenario(server.Close)
	return receiver
}

func (h *webhookReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	switch {
	case strings.HasPrefix(r.URL.Path, "/hang/"):
		h.hanging.Add(1)
		<-r.Context().Done()
		h.hanging.Add(-1)
	case h.gone.Load():
		w.WriteHeader(http.StatusGone)
	case r.URL.Path == "/timed":
		select {
		case h.arrivals <- time.Now():
		default:
		}
		fallthrough
	default:
		h.taken.Add(1)
		w.WriteHeader(http.StatusNoContent)
	}
}

// completionNotice is what the export service leaves for the notify service when an export completes.
func (w webhookRun) completionNotice(callbackURL string) outbox.Notice {
	id := ids.New("exp_")
	body, _ := json.Marshal(contract.Webhook{
		Type: contract.WebhookExportCompleted, Timestamp: contract.NewTime(time.Now()),
		Data: contract.ExportSummary{
			ID: id, Status: contract.ExportCompleted, RecordCount: new(int64(1000)),
			StatusURL: "https://orders.example.com/v1/exports/" + id,
		},
	})
	shown, sealed := secreturl.Seal(w.keys, id, callbackURL)
	return outbox.Notice{
		ExportID: id, Tenant: tenant, Type: contract.WebhookExportCompleted, Body: body,
		CallbackURL: shown, SealedCallbackURL: sealed, Format: secreturl.Format,
	}
}

// awaitWebhooks waits until holds reports true.
func awaitWebhooks(ctx context.Context, what string, holds func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for {
		if held, err := holds(); held || err != nil {
			return err
		}
		if !background.Sleep(ctx, 2*time.Millisecond) {
			return fmt.Errorf("wait for %s: %w", what, ctx.Err())
		}
	}
}

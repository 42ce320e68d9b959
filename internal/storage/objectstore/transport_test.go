package objectstore_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

const testStallTimeout = 2 * time.Second

func openWatchful(t *testing.T, cfg objectstore.Config) objectstore.Store {
	store, err := objectstore.OpenWithStallTimeout(t.Context(), cfg, testStallTimeout)
	check(t, err)
	return store
}

func TestAnUploadThatTheServerStopsReadingIsSentAgain(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		var stalled atomic.Bool
		store := openWatchful(t, behind(t, cfg, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if stalled.Swap(true) {
				server.ServeHTTP(w, r)
				return
			}
			<-t.Context().Done()
		}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		// This is more than the buffers of a connection hold.
		content := randomBytes(16 << 20)
		check(t, store.Put(ctx, "k", upload(content)))
		if got := get(t, link(t, open(t, cfg), "k", time.Hour), ""); !bytes.Equal(got.body, content) {
			t.Errorf("got %d other bytes", len(got.body))
		}
	})
}

func TestAnAnswerThatStopsHalfwayEndsItsCall(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		var stalled atomic.Bool
		store := openWatchful(t, behind(t, cfg, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if stalled.Swap(true) {
				server.ServeHTTP(w, r)
				return
			}
			_, _ = io.WriteString(w, "<ListVersionsResult>")
			_ = http.NewResponseController(w).Flush()
			<-t.Context().Done()
		}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, _ = store.List(ctx, "") // One driver tries again, and the other reports the error.
		check(t, ctx.Err())
	})
}

// slowBytes takes longer than the stall timeout to give all its bytes, but never pauses for long.
type slowBytes struct{ io.ReaderAt }

func (s slowBytes) ReadAt(p []byte, offset int64) (int, error) {
	time.Sleep(testStallTimeout / 25)
	return s.ReaderAt.ReadAt(p, offset)
}

func TestASlowUploadGoesOnWhileItMoves(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		// The transport reads at most 32 KiB at a time.
		slow := upload(randomBytes(1 << 20))
		slow.Body = slowBytes{slow.Body}
		check(t, openWatchful(t, cfg).Put(t.Context(), "k", slow))
	})
}

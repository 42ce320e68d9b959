package feed_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestEveryAcknowledgedVersionIsRelayedOnceThroughRandomFaults(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := apptest.NewDeployment(t)
			server := serveCutOff(t, d)
			callers := []*apptest.Caller{server.Caller("a"), server.Caller("b"), server.Caller("c")}
			ctx, stop := context.WithCancel(t.Context())
			var writers sync.WaitGroup
			defer writers.Wait()
			defer stop()
			acknowledged := make([][]string, 2*len(callers))
			for i := range acknowledged {
				writers.Go(func() {
					acknowledged[i] = writeAtRandom(ctx, t, callers[i%len(callers)], rand.New(rand.NewPCG(seed, uint64(i+1))))
				})
			}
			disturbRelays(t, d, rand.New(rand.NewPCG(seed, 0)))
			stop()
			writers.Wait()

			owed := map[string]bool{}
			for _, versions := range acknowledged {
				for _, version := range versions {
					owed[version] = true
				}
			}
			view := viewNATS(t, d.NATS.URL)
			view.wantFeeds(0, callers...)
			sequences, digests, versions := map[string]contract.Sequence{}, map[string]contract.Digest{}, map[string]int64{}
			for _, message := range view.messages(0) {
				event := decodeEvent(t, message.Data())
				sequences[event.Source]++
				if before := versions[event.Subject]; before > 0 {
					digests[event.Source] -= contract.OrderDigest(event.Subject, before)
				}
				versions[event.Subject]++
				if event.Type != contract.EventOrderDeleted {
					digests[event.Source] += contract.OrderDigest(event.Subject, versions[event.Subject])
				}
				if !owed[event.ID] || event.Sequence != sequences[event.Source] || event.Digest != digests[event.Source] {
					t.Fatalf("want sequence %d and digest %s of an acknowledged version, got %s",
						sequences[event.Source], digests[event.Source], message.Data())
				}
				delete(owed, event.ID)
			}
			if len(owed) > 0 || len(versions) == 0 {
				t.Fatalf("%d versions are missing, with %d orders in the stream", len(owed), len(versions))
			}
		})
	}
}

// writeAtRandom creates, changes and deletes orders, and returns each acknowledged version as ID:VERSION.
func writeAtRandom(ctx context.Context, t *testing.T, c *apptest.Caller, random *rand.Rand) (acknowledged []string) {
	var order contract.Order
	for background.Sleep(ctx, time.Duration(random.IntN(30))*time.Millisecond) {
		method, path, body := http.MethodPatch, "/v1/orders/"+order.ID, fmt.Sprintf(`{"note":"%d"}`, order.Version)
		if choice := random.IntN(4); order.ID == "" || choice == 0 {
			method, path, body = http.MethodPost, "/v1/orders", apptest.OrderJSON()
		} else if choice == 1 {
			method, body = http.MethodDelete, ""
		}
		switch reply := c.Do(method, path, body); reply.Status {
		case http.StatusNoContent:
			acknowledged, order = append(acknowledged, fmt.Sprint(order.ID, ":", order.Version+1)), contract.Order{}
		case http.StatusOK, http.StatusCreated:
			order = apptest.Decode[contract.Order](reply)
			acknowledged = append(acknowledged, fmt.Sprint(order.ID, ":", order.Version))
		default:
			t.Errorf("%s %s: %d %s", method, path, reply.Status, reply.Body)
			return acknowledged
		}
	}
	return acknowledged
}

// disturbRelays brings about each fault twice, in random order, and leaves two relays running.
func disturbRelays(t *testing.T, d *apptest.Deployment, random *rand.Rand) {
	relays := []*apptest.Process{d.Spawn("orders"), d.Spawn("orders")}
	while := func() { time.Sleep(time.Duration(300+random.IntN(600)) * time.Millisecond) }
	faults := []func(victim int){
		func(victim int) {
			relays[victim].Kill()
			endLease(t, d)
			relays[victim] = d.Spawn("orders")
		},
		func(victim int) {
			relays[victim].Pause()
			endLease(t, d)
			while()
			relays[victim].Resume()
		},
		// The leader learns of it only at its next renewal, so two relay at once.
		func(int) { endLease(t, d) },
		func(int) {
			apptest.Must(t, d.NATS.Stop())
			if random.IntN(2) == 0 {
				apptest.Must(t, d.NATS.Wipe())
			}
			apptest.Must(t, d.NATS.Start(t.Context()))
			while()
		},
	}
	for _, pick := range random.Perm(2 * len(faults)) {
		while()
		faults[pick%len(faults)](random.IntN(len(relays)))
	}
}

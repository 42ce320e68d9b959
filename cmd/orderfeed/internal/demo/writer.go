package demo

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/pkg/client"
)

// writer creates, changes and deletes orders in the background.
type writer struct {
	stopping atomic.Bool
	done     chan error
}

func startWriter(ctx context.Context, api *client.Client, ids []string) *writer {
	w := &writer{done: make(chan error, 1)}
	go func() { w.done <- w.run(ctx, api, ids) }()
	return w
}

// stop waits for one more whole round, so that each kind of write follows whatever came before the call.
func (w *writer) stop() error {
	w.stopping.Store(true)
	return <-w.done
}

func (w *writer) run(ctx context.Context, api *client.Client, ids []string) error {
	random := rand.New(rand.NewPCG(2, 0))
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for last := false; !last; {
		last = w.stopping.Load()
		// A sample is delivered days after its creation, and that must not lie in the future.
		created, err := api.CreateOrder(ctx, sample.Order(random, time.Now().AddDate(0, 0, -7)))
		if err != nil {
			return err
		}
		if _, err := api.PatchOrder(ctx, ids[0], client.OrderPatch{Note: client.Set("See also " + created.ID)}); err != nil {
			return err
		}
		if err := api.DeleteOrder(ctx, ids[1]); err != nil {
			return err
		}
		ids = append(ids[2:], created.ID, ids[0])
	}
	return nil
}

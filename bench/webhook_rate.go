package main

import (
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["webhooks"] = scenario{
		about:        "webhooks sent and recorded, beside a pool of workers that post and record",
		run:          runWebhookRate,
		ownBuildOnly: true,
	}
}

func runWebhookRate(ctx context.Context, r *rig) error {
	const ordersPerWebhook = 100
	run, err := startWebhookRun(ctx, r)
	if err != nil {
		return err
	}
	run.count = max(r.Orders/ordersPerWebhook, 100)
	loadOf := func(measure func(context.Context) (outcome, error)) func() (outcome, error) {
		return func() (outcome, error) { return measure(ctx) }
	}
	sums, err := alternate(loadOf(run.fromQueue), loadOf(run.fromOutbox), loadOf(run.workerPool))
	if err != nil {
		return err
	}
	reportRate("queued deliveries", sums[0].perSecond, "worker pool", sums[2].perSecond)
	reportRate("with the queueing, which the pool is spared", sums[1].perSecond, "worker pool", sums[2].perSecond)
	return nil
}

// webhookRun sends count webhooks in each round.
type webhookRun struct {
	*deployment
	notify   *server
	receiver *webhookReceiver
	keys     *keyring.Keyring
	count    int
}

// startWebhookRun starts a receiver, and the notify service on an empty deployment.
func startWebhookRun(ctx context.Context, r *rig) (run webhookRun, err error) {
	run.receiver = startWebhookReceiver(r)
	run.deployment, run.notify, err = serving(ctx, r.empty, "notify")
	if err != nil {
		return run, err
	}
	run.keys, err = keyring.Open(ctx, run.db, r.stack.Secret, "")
	return run, err
}

func (w webhookRun) notices() []outbox.Notice {
	notices := make([]outbox.Notice, w.count)
	for i := range notices {
		notices[i] = w.completionNotice(w.receiver.url)
	}
	return notices
}

// addNotices makes the notices visible all at once, as it returns.
func (d *deployment) addNotices(ctx context.Context, notices []outbox.Notice) error {
	return mongodb.Transact(ctx, d.db, func(ctx context.Context) error {
		_, err := d.db.Collection("outbox").InsertMany(ctx, notices)
		return err
	})
}

// fromOutbox times finished exports until their deliveries are created, made and recorded.
func (w webhookRun) fromOutbox(ctx context.Context) (outcome, error) {
	return w.timeDelivery(ctx, func() error { return w.addNotices(ctx, w.notices()) })
}

// fromQueue times deliveries that are already queued, as the pool's are. A redelivery makes all due at once.
func (w webhookRun) fromQueue(ctx context.Context) (outcome, error) {
	w.receiver.gone.Store(true)
	if err := errors.Join(w.addNotices(ctx, w.notices()), w.awaitRecorded(ctx)); err != nil {
		return outcome{}, err
	}
	w.receiver.gone.Store(false)
	return w.timeDelivery(ctx, func() error {
		_, err := w.notify.sdk.RedeliverFailedWebhooks(ctx, time.Unix(0, 0))
		return err
	})
}

func (w webhookRun) timeDelivery(ctx context.Context, release func() error) (outcome, error) {
	w.receiver.taken.Store(0)
	if err := release(); err != nil {
		return outcome{}, err
	}
	// Whatever arrived before the clock starts does not count.
	started, early := time.Now(), w.receiver.taken.Load()
	err := awaitWebhooks(ctx, "all to arrive", func() (bool, error) {
		return w.receiver.taken.Load() >= int64(w.count), nil
	})
	err = errors.Join(err, w.awaitRecorded(ctx))
	return outcome{perSecond: float64(int64(w.count)-early) / time.Since(started).Seconds()}, err
}

func (w webhookRun) awaitRecorded(ctx context.Context) error {
	none := func(collection string, filter bson.M) error {
		return awaitWebhooks(ctx, "all to be recorded", func() (bool, error) {
			count, err := w.db.Collection(collection).CountDocuments(ctx, filter, options.Count().SetLimit(1))
			return count == 0, err
		})
	}
	pending := bson.M{"tenant": tenant, "status": contract.DeliveryPending}
	return errors.Join(none("outbox", bson.M{}), none("webhook_deliveries", pending))
}

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// poolWorkers is as many requests as the notify service has open to one receiver by default.
const poolWorkers = 32

type plainDelivery struct {
	ID     string                  `bson:"_id"`
	URL    string                  `bson:"url"`
	Body   []byte                  `bson:"body"`
	Status contract.DeliveryStatus `bson:"status"`
}

// workerPool is the usual sender at its best: one query feeds the workers, which keep their connections. It has its
// secret in memory, no claims, one index, and one write for each delivery, as durable as ours.
func (w webhookRun) workerPool(ctx context.Context) (outcome, error) {
	queue, err := w.fillPlainQueue(ctx)
	if err != nil {
		return outcome{}, fmt.Errorf("queue the baseline's deliveries: %w", err)
	}
	signer, err := standardwebhooks.NewWebhookRaw([]byte(rand.Text()))
	if err != nil {
		return outcome{}, err
	}
	started := time.Now()
	due, err := queue.Find(ctx, bson.M{"status": contract.DeliveryPending})
	if err != nil {
		return outcome{}, fmt.Errorf("read the baseline's deliveries: %w", err)
	}
	defer due.Close(ctx)
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(poolWorkers)
	for due.Next(working) {
		var delivery plainDelivery
		if err := due.Decode(&delivery); err != nil {
			return outcome{}, errors.Join(err, workers.Wait())
		}
		workers.Go(func() error { return delivery.send(working, signer, queue) })
	}
	err = errors.Join(workers.Wait(), due.Err())
	return outcome{perSecond: float64(w.count) / time.Since(started).Seconds()}, err
}

func (w webhookRun) fillPlainQueue(ctx context.Context) (*mongo.Collection, error) {
	schema := mongodb.Schema{Name: "plain_deliveries", Indexes: []mongo.IndexModel{{Keys: mongodb.Keys("status")}}}
	queue, err := mongodb.Ensure(ctx, w.db, schema)
	if err != nil {
		return nil, err
	}
	deliveries := make([]plainDelivery, w.count)
	for i, notice := range w.notices() {
		deliveries[i] = plainDelivery{
			ID: notice.ExportID, URL: w.receiver.url, Body: notice.Body, Status: contract.DeliveryPending,
		}
	}
	_, err = queue.InsertMany(ctx, deliveries)
	return queue, err
}

// send signs and posts the delivery, and records the attempt.
func (d plainDelivery) send(ctx context.Context, signer *standardwebhooks.Webhook, queue *mongo.Collection) error {
	now := time.Now()
	signature, err := signer.Sign(d.ID, now, d.Body)
	if err != nil {
		return err
	}
	err = fetch(ctx, http.MethodPost, d.URL, "", d.Body, nil,
		"webhook-id", d.ID, "webhook-timestamp", strconv.FormatInt(now.Unix(), 10), "webhook-signature", signature)
	if err != nil {
		return err
	}
	attempt := bson.M{"time": now, "status": http.StatusNoContent, "durationMs": time.Since(now).Milliseconds()}
	update := bson.M{"$set": bson.M{"status": contract.DeliveryDelivered}, "$push": bson.M{"attempts": attempt}}
	if _, err := queue.UpdateByID(ctx, d.ID, update); err != nil {
		return fmt.Errorf("record the baseline's delivery: %w", err)
	}
	return nil
}

package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/notify/internal/schedule"
)

// DeliveryPrefix starts the id of every delivery.
const DeliveryPrefix = "msg_"

// Delivery is one webhook for one receiver.
type Delivery struct {
	ID         string `bson:"_id"`
	Tenant     string `bson:"tenant"`
	EndpointID string `bson:"endpointId,omitempty"`
	ExportID   string `bson:"exportId,omitempty"`
	// URL has its secrets hidden. A callback has the whole one in SealedURL, and an endpoint keeps its own.
	URL       string                  `bson:"url"`
	SealedURL []byte                  `bson:"sealedUrl,omitempty"`
	Receiver  schedule.Key            `bson:"receiver"`
	Type      contract.WebhookType    `bson:"type"`
	Body      []byte                  `bson:"body"`
	Status    contract.DeliveryStatus `bson:"status"`
	Attempts  []Attempt               `bson:"attempts,omitempty"`
	// Retries is how much of the schedule has been used since the delivery was last queued.
	Retries int `bson:"retries,omitempty"`
	// A pending delivery has NextAttemptAt, and any other FinishedAt.
	NextAttemptAt time.Time `bson:"nextAttemptAt,omitempty"`
	FinishedAt    time.Time `bson:"finishedAt,omitempty"`
	CreatedAt     time.Time `bson:"createdAt"`
	Format        int       `bson:"formatVersion"`
	// Orders is set for an order webhook. It has no Body, Receiver or NextAttemptAt, as it is not sent from the queue.
	Orders *OrderRequest `bson:"orders,omitempty"`
}

// UnmarshalBSON reads what it can of a damaged delivery, so that the rest of the log can be listed.
func (d *Delivery) UnmarshalBSON(data []byte) error {
	type fields Delivery
	mongodb.DecodeReadable(data, (*fields)(d))
	return nil
}

// Attempt is one try at a delivery.
type Attempt struct {
	Time       time.Time `bson:"time"`
	Status     int       `bson:"status,omitempty"`
	DurationMs int64     `bson:"durationMs"`
	Error      string    `bson:"error,omitempty"`
	// Response is the start of the receiver's answer. An order webhook has SealedResponse instead: see answerkey.
	Response       string `bson:"response,omitempty"`
	SealedResponse []byte `bson:"sealedResponse,omitempty"`
}

// Ref is the delivery as the scheduler knows it.
func (d Delivery) Ref() schedule.Ref { return schedule.Ref{ID: d.ID, Key: d.Receiver} }

func (s *Store) newDelivery(notice outbox.Notice, endpointID, url string) Delivery {
	now := s.Clock.Now()
	return Delivery{
		ID: ids.New(DeliveryPrefix), Tenant: notice.Tenant, EndpointID: endpointID, ExportID: notice.ExportID,
		URL: url, Receiver: schedule.KeyOf(notice.Tenant, endpointID, url), Type: notice.Type, Body: notice.Body,
		Status: contract.DeliveryPending, NextAttemptAt: now, CreatedAt: now, Format: secreturl.Format,
	}
}

// newCallback makes a delivery even if the notice's URL cannot be read, so that the failure shows in the log.
func (s *Store) newCallback(notice outbox.Notice) Delivery {
	url, err := secreturl.Open(s.keys, notice.ExportID, notice.CallbackURL, notice.SealedCallbackURL)
	if err != nil {
		return s.newDelivery(notice, "", notice.CallbackURL)
	}
	delivery := s.newDelivery(notice, "", url)
	delivery.URL, delivery.SealedURL = secreturl.Seal(s.keys, delivery.ID, url)
	return delivery
}

// Enqueue creates a delivery for each notice's callback URL and for each enabled endpoint that subscribes to it.
func (s *Store) Enqueue(ctx context.Context, notices []outbox.Notice) (deliveries []Delivery, err error) {
	byTenant := map[string][]Endpoint{}
	for _, notice := range notices {
		byTenant[notice.Tenant] = nil
	}
	endpoints, err := s.enabledEndpoints(ctx, slices.Collect(maps.Keys(byTenant))...)
	if err != nil {
		return nil, err
	}
	for _, endpoint := range endpoints {
		byTenant[endpoint.Tenant] = append(byTenant[endpoint.Tenant], endpoint)
	}
	for _, notice := range notices {
		if notice.CallbackURL != "" {
			deliveries = append(deliveries, s.newCallback(notice))
		}
		if notice.CallbackOnly {
			continue
		}
		for _, endpoint := range byTenant[notice.Tenant] {
			// A damaged endpoint may have lost its types. Its delivery fails, which its owner can see.
			if endpoint.damaged || slices.Contains(endpoint.Events, notice.Type) {
				deliveries = append(deliveries, s.newDelivery(notice, endpoint.ID, endpoint.URL))
			}
		}
	}
	if len(deliveries) > 0 {
		if _, err := s.deliveries.InsertMany(ctx, deliveries); err != nil {
			return nil, fmt.Errorf("add deliveries: %w", err)
		}
	}
	return deliveries, nil
}

// Ping creates a test delivery to the endpoint.
func (s *Store) Ping(ctx context.Context, endpoint Endpoint) (Delivery, error) {
	if !endpoint.Enabled {
		return Delivery{}, errDisabled(endpoint)
	}
	body, err := json.Marshal(contract.Webhook{Type: contract.WebhookPing, Timestamp: contract.NewTime(time.Now())})
	if err != nil {
		return Delivery{}, err
	}
	notice := outbox.Notice{Tenant: endpoint.Tenant, Type: contract.WebhookPing, Body: body}
	delivery := s.newDelivery(notice, endpoint.ID, endpoint.URL)
	_, err = s.deliveries.InsertOne(ctx, delivery)
	if err != nil {
		return delivery, fmt.Errorf("add a ping: %w", err)
	}
	return delivery, nil
}

func errDisabled(endpoint Endpoint) error {
	return contract.Errorf(contract.CodeInvalidState, "The endpoint %s is disabled. Enable it first.", endpoint.ID)
}

// Delivery reads one of the tenant's deliveries.
func (s *Store) Delivery(ctx context.Context, tenant, id string) (Delivery, error) {
	return findForTenant[Delivery](ctx, s.deliveries, "delivery", tenant, id)
}

// DeliveryQuery filters the log.
type DeliveryQuery struct {
	Status     contract.DeliveryStatus `json:"s,omitempty"`
	EndpointID string                  `json:"e,omitempty"`
	ExportID   string                  `json:"x,omitempty"`
}

// Deliveries reads a page of the tenant's log, newest first.
func (s *Store) Deliveries(
	ctx context.Context, tenant string, withOrders bool, walk *paging.Walk[DeliveryQuery, string],
) (contract.Page[Delivery], error) {
	filter := bson.M{"tenant": tenant}
	if !withOrders {
		filter["type"] = withoutOrders
	}
	query := walk.Query
	given := map[string]string{"status": string(query.Status), "endpointId": query.EndpointID, "exportId": query.ExportID}
	for field, value := range given {
		if value != "" {
			filter[field] = value
		}
	}
	return paging.Newest(ctx, walk, s.deliveries, filter, unchanged[Delivery])
}

// Purge removes the deliveries that finished before the time.
func (s *Store) Purge(ctx context.Context, before time.Time) error {
	// Each call to MongoDB must end within its time limit, however much there is to remove.
	const batch = 5000
	type row struct {
		ID string `bson:"_id"`
	}
	// Ids sort by creation, so finishedAt needs no index.
	old := bson.M{"_id": bson.M{"$lt": ids.Bound(DeliveryPrefix, before)}, "finishedAt": bson.M{"$lt": before}}
	byID := mongodb.Keys("_id")
	for {
		rows, err := mongodb.FindAll[row](ctx, s.deliveries, old,
			options.Find().SetHint(byID).SetSort(byID).SetProjection(byID).SetLimit(batch))
		if err != nil {
			return fmt.Errorf("find old deliveries: %w", err)
		}
		if len(rows) == 0 {
			return nil
		}
		found := bson.M{"_id": bson.M{"$gte": rows[0].ID, "$lte": rows[len(rows)-1].ID}, "finishedAt": old["finishedAt"]}
		if _, err := s.deliveries.DeleteMany(ctx, found, options.DeleteMany().SetHint(byID)); err != nil {
			return fmt.Errorf("remove old deliveries: %w", err)
		}
		background.Progress(ctx)
	}
}

package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// GoneReason is the DisabledReason after a 410.
const GoneReason = "The receiver answered 410 Gone."

// Endpoint is a registered receiver. The methods that write one for its owner expect a transaction's context.
type Endpoint struct {
	ID     string `bson:"_id"`
	Tenant string `bson:"tenant"`
	// URL has its secrets hidden. SealedURL is the whole one.
	URL            string                 `bson:"url"`
	SealedURL      []byte                 `bson:"sealedUrl,omitempty"`
	Events         []contract.WebhookType `bson:"events"`
	Enabled        bool                   `bson:"enabled"`
	DisabledReason string                 `bson:"disabledReason,omitempty"`
	Secrets        []secret               `bson:"secrets"`
	// Failures are those of export webhooks and pings. A Subscription has its own.
	Failures  Failures  `bson:"failures,omitempty"`
	CreatedAt time.Time `bson:"createdAt"`
	UpdatedAt time.Time `bson:"updatedAt"`
	Format    int       `bson:"formatVersion"`

	// Orders is set if Events has an order event.
	Orders *OrderSettings `bson:"orders,omitempty"`
	// Revision and RevisedAt change whenever the sender of order events must read the endpoint again.
	Revision  int64     `bson:"revision,omitempty"`
	RevisedAt time.Time `bson:"revisedAt,omitempty"`

	damaged bool
}

// OrderSettings says how an endpoint gets order events.
type OrderSettings struct {
	Selection changes.Selection `bson:"selection"`
	MaxEvents int               `bson:"maxEvents"`
}

// UnmarshalBSON reads what it can of a damaged endpoint, so that only its own deliveries fail and it can be deleted.
func (e *Endpoint) UnmarshalBSON(data []byte) error {
	type fields Endpoint
	e.damaged = mongodb.DecodeReadable(data, (*fields)(e))
	return nil
}

// OrderEvents picks the order events from an endpoint's events.
func OrderEvents(events []contract.WebhookType) (types []contract.EventType) {
	for _, known := range contract.OrderWebhookTypes {
		if slices.Contains(events, known) {
			types = append(types, contract.EventType(known))
		}
	}
	return types
}

// applyOrders returns the settings of an endpoint with the events, after a request has changed the old ones.
func applyOrders(old *OrderSettings, events []contract.WebhookType, request contract.WebhookEndpointRequest) *OrderSettings {
	types := OrderEvents(events)
	if types == nil {
		return nil
	}
	settings := OrderSettings{
		Selection: changes.Selection{Fields: contract.DefaultWebhookFields}, MaxEvents: contract.DefaultWebhookEvents,
	}
	if old != nil {
		settings = *old
	}
	settings.Selection.Types = types
	if len(types) == len(contract.OrderWebhookTypes) {
		settings.Selection.Types = nil
	}
	settings.Selection.Actions = applyList(settings.Selection.Actions, request.Actions)
	settings.Selection.Fields = applyList(settings.Selection.Fields, request.Fields)
	settings.MaxEvents = cmp.Or(request.MaxEvents, settings.MaxEvents)
	return &settings
}

// applyList returns a list of a Selection after a request, which may have left it out.
func applyList[Name ~string](old, given []Name) []Name {
	switch {
	case given == nil:
		return old
	case slices.Contains(given, contract.Every):
		return nil
	default:
		return given
	}
}

// apply returns the endpoint with the fields that the request sets, and whether any differs.
func (s *Store) apply(e Endpoint, request contract.WebhookEndpointRequest) (changed Endpoint, differs bool) {
	changed = e
	// A URL that cannot be read differs from any new one, so a patch repairs it.
	current, _ := secreturl.Open(s.keys, e.ID, e.URL, e.SealedURL)
	if request.URL != "" && request.URL != current {
		changed.URL, changed.SealedURL = secreturl.Seal(s.keys, e.ID, request.URL)
	}
	if request.Events != nil {
		changed.Events = request.Events
	}
	if request.Enabled != nil && *request.Enabled != e.Enabled {
		changed.Enabled, changed.DisabledReason = *request.Enabled, ""
	}
	changed.Orders = applyOrders(e.Orders, changed.Events, request)
	return changed, !reflect.DeepEqual(changed, e)
}

// CreateEndpoint registers an endpoint unless the tenant has limit of them, and returns it with its secret. start must
// be set if the endpoint has order events.
func (s *Store) CreateEndpoint(
	ctx context.Context, tenant string, request contract.WebhookEndpointRequest, start *Start, limit int,
) (endpoint Endpoint, secret string, err error) {
	// This write makes concurrent creations conflict, so that each counts the others.
	lock := s.tenantUpsert(tenant, bson.M{"$inc": bson.M{"endpointsCreated": 1}})
	if _, err := s.tenants.BulkWrite(ctx, []mongo.WriteModel{lock}); err != nil {
		return endpoint, "", fmt.Errorf("lock the tenant's endpoints: %w", err)
	}
	count, err := s.endpoints.CountDocuments(ctx, bson.M{"tenant": tenant})
	if err != nil {
		return endpoint, "", fmt.Errorf("count the tenant's endpoints: %w", err)
	}
	if count >= int64(limit) {
		return endpoint, "", contract.Errorf(contract.CodeInvalidState,
			"A tenant may have %d webhook endpoints. Delete one first.", limit)
	}
	now := time.Now()
	endpoint, _ = s.apply(Endpoint{
		ID: ids.New("whe_"), Tenant: tenant, Events: contract.WebhookTypes, Enabled: true,
		CreatedAt: now, UpdatedAt: now, Format: secreturl.Format,
	}, request)
	endpoint.Secrets, secret = s.rotate(endpoint.ID, nil)
	if endpoint.Orders != nil {
		s.revise(&endpoint)
		if err := s.changeSubscription(ctx, endpoint, endpoint, start); err != nil {
			return endpoint, "", err
		}
	}
	if _, err := s.endpoints.InsertOne(ctx, endpoint); err != nil {
		return endpoint, "", fmt.Errorf("add an endpoint: %w", err)
	}
	return endpoint, secret, nil
}

// Endpoint reads one of the tenant's endpoints.
func (s *Store) Endpoint(ctx context.Context, tenant, id string) (Endpoint, error) {
	return findForTenant[Endpoint](ctx, s.endpoints, "endpoint", tenant, id)
}

// Endpoints reads a page of the tenant's endpoints, newest first.
func (s *Store) Endpoints(
	ctx context.Context, tenant string, walk *paging.Walk[struct{}, string],
) (contract.Page[Endpoint], error) {
	return paging.Newest(ctx, walk, s.endpoints, bson.M{"tenant": tenant}, unchanged[Endpoint])
}

// PatchEndpoint changes the fields that the request sets. start must be set if that gives the endpoint order events.
func (s *Store) PatchEndpoint(
	ctx context.Context, endpoint Endpoint, request contract.WebhookEndpointRequest, start *Start,
) (Endpoint, error) {
	changed, differs := s.apply(endpoint, request)
	if !differs && start == nil {
		return endpoint, nil
	}
	return s.replaceEndpoint(ctx, endpoint, changed, start)
}

// RotateEndpointSecret returns the endpoint with its new secret.
func (s *Store) RotateEndpointSecret(ctx context.Context, endpoint Endpoint) (rotated Endpoint, secret string, err error) {
	rotated = endpoint
	rotated.Secrets, secret = s.rotate(endpoint.ID, endpoint.Secrets)
	rotated, err = s.replaceEndpoint(ctx, endpoint, rotated, nil)
	return rotated, secret, err
}

func (s *Store) replaceEndpoint(ctx context.Context, was, is Endpoint, start *Start) (Endpoint, error) {
	is.UpdatedAt = time.Now()
	if was.Orders != nil || is.Orders != nil {
		s.revise(&is)
		if err := s.changeSubscription(ctx, was, is, start); err != nil {
			return is, err
		}
	}
	if _, err := s.endpoints.ReplaceOne(ctx, bson.M{"_id": is.ID}, is); err != nil {
		return is, fmt.Errorf("save an endpoint: %w", err)
	}
	return is, nil
}

func (s *Store) revise(endpoint *Endpoint) {
	endpoint.Revision++
	endpoint.RevisedAt = s.Clock.Now()
}

// Disable disables those of the endpoints that their owners have not changed since they were read.
func (s *Store) Disable(ctx context.Context, reason string, endpoints ...*Endpoint) error {
	if len(endpoints) == 0 {
		return nil
	}
	asRead := make(bson.A, len(endpoints))
	for i, endpoint := range endpoints {
		asRead[i] = bson.M{"_id": endpoint.ID, "updatedAt": endpoint.UpdatedAt}
	}
	_, err := s.endpoints.UpdateMany(ctx, bson.M{"$or": asRead}, bson.M{
		"$set": bson.M{"enabled": false, "disabledReason": reason, "updatedAt": time.Now(), "revisedAt": s.Clock.Now()},
	})
	if err != nil {
		return fmt.Errorf("disable endpoints: %w", err)
	}
	return nil
}

// DeleteEndpoint removes an endpoint. Its deliveries stay in the log, and the pending ones fail when they are due.
func (s *Store) DeleteEndpoint(ctx context.Context, endpoint Endpoint) error {
	if _, err := s.endpoints.DeleteOne(ctx, bson.M{"_id": endpoint.ID}); err != nil {
		return fmt.Errorf("delete an endpoint: %w", err)
	}
	return s.deleteSubscription(ctx, endpoint)
}

func (s *Store) enabledEndpoints(ctx context.Context, tenants ...string) ([]Endpoint, error) {
	endpoints, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"tenant": bson.M{"$in": tenants}, "enabled": true})
	if err != nil {
		return endpoints, fmt.Errorf("read the enabled endpoints: %w", err)
	}
	return endpoints, nil
}

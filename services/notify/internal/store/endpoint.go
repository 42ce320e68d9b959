package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Endpoint is a registered receiver. The methods that write one expect a transaction's context.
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
	CreatedAt      time.Time              `bson:"createdAt"`
	UpdatedAt      time.Time              `bson:"updatedAt"`
	Format         int                    `bson:"formatVersion"`

	damaged bool
}

// UnmarshalBSON reads what it can of a damaged endpoint, so that only its own deliveries fail and it can be deleted.
func (e *Endpoint) UnmarshalBSON(data []byte) error {
	type fields Endpoint
	e.damaged = mongodb.DecodeReadable(data, (*fields)(e))
	return nil
}

// Public is the endpoint as the API shows it, without a secret.
func (e Endpoint) Public() contract.WebhookEndpoint {
	return contract.WebhookEndpoint{
		ID: e.ID, URL: e.URL, Events: e.Events, Enabled: e.Enabled, DisabledReason: e.DisabledReason,
		CreatedAt: contract.NewTime(e.CreatedAt), UpdatedAt: contract.NewTime(e.UpdatedAt),
	}
}

// apply returns the endpoint with the fields that the request sets, and whether any differs.
func (s *Store) apply(e Endpoint, request contract.WebhookEndpointRequest) (changed Endpoint, differs bool) {
	changed = e
	// A URL that cannot be read differs from any new one, so a patch repairs it.
	current, _ := secreturl.Open(s.keys, e.ID, e.URL, e.SealedURL)
	moved := request.URL != "" && request.URL != current
	if moved {
		changed.URL, changed.SealedURL = secreturl.Seal(s.keys, e.ID, request.URL)
	}
	if request.Events != nil {
		changed.Events = request.Events
	}
	if request.Enabled != nil && *request.Enabled != e.Enabled {
		changed.Enabled, changed.DisabledReason = *request.Enabled, ""
	}
	return changed, moved || changed.Enabled != e.Enabled || !slices.Equal(changed.Events, e.Events)
}

// CreateEndpoint registers an endpoint unless the tenant has limit of them, and shows it with its secret.
func (s *Store) CreateEndpoint(
	ctx context.Context, tenant string, request contract.WebhookEndpointRequest, limit int,
) (shown contract.WebhookEndpoint, err error) {
	// This write makes concurrent creations conflict, so that each counts the others.
	lock := s.tenantUpsert(tenant, bson.M{"$inc": bson.M{"endpointsCreated": 1}})
	if _, err := s.tenants.BulkWrite(ctx, []mongo.WriteModel{lock}); err != nil {
		return shown, fmt.Errorf("lock the tenant's endpoints: %w", err)
	}
	count, err := s.endpoints.CountDocuments(ctx, bson.M{"tenant": tenant})
	if err != nil {
		return shown, fmt.Errorf("count the tenant's endpoints: %w", err)
	}
	if count >= int64(limit) {
		return shown, contract.Errorf(contract.CodeInvalidState,
			"A tenant may have %d webhook endpoints. Delete one first.", limit)
	}
	now := time.Now()
	endpoint, _ := s.apply(Endpoint{
		ID: ids.New("whe_"), Tenant: tenant, Events: contract.WebhookTypes, Enabled: true,
		CreatedAt: now, UpdatedAt: now, Format: secreturl.Format,
	}, request)
	shown = endpoint.Public()
	endpoint.Secrets, shown.Secret = s.rotate(endpoint.ID, nil)
	_, err = s.endpoints.InsertOne(ctx, endpoint)
	if err != nil {
		return shown, fmt.Errorf("add an endpoint: %w", err)
	}
	return shown, nil
}

// Endpoint reads one of the tenant's endpoints.
func (s *Store) Endpoint(ctx context.Context, tenant, id string) (Endpoint, error) {
	return findForTenant[Endpoint](ctx, s.endpoints, "endpoint", tenant, id)
}

// Endpoints reads a page of the tenant's endpoints, newest first.
func (s *Store) Endpoints(
	ctx context.Context, tenant string, walk *paging.Walk[struct{}, string],
) (contract.Page[contract.WebhookEndpoint], error) {
	return paging.Newest(ctx, walk, s.endpoints, bson.M{"tenant": tenant}, Endpoint.Public)
}

// PatchEndpoint changes the fields that the request sets.
func (s *Store) PatchEndpoint(
	ctx context.Context, endpoint Endpoint, request contract.WebhookEndpointRequest,
) (contract.WebhookEndpoint, error) {
	if changed, differs := s.apply(endpoint, request); differs {
		return s.replaceEndpoint(ctx, changed)
	}
	return endpoint.Public(), nil
}

// RotateEndpointSecret shows the endpoint with its new secret.
func (s *Store) RotateEndpointSecret(ctx context.Context, endpoint Endpoint) (contract.WebhookEndpoint, error) {
	var current string
	endpoint.Secrets, current = s.rotate(endpoint.ID, endpoint.Secrets)
	shown, err := s.replaceEndpoint(ctx, endpoint)
	shown.Secret = current
	return shown, err
}

func (s *Store) replaceEndpoint(ctx context.Context, endpoint Endpoint) (contract.WebhookEndpoint, error) {
	endpoint.UpdatedAt = time.Now()
	_, err := s.endpoints.ReplaceOne(ctx, bson.M{"_id": endpoint.ID}, endpoint)
	if err != nil {
		return endpoint.Public(), fmt.Errorf("save an endpoint: %w", err)
	}
	return endpoint.Public(), nil
}

// DeleteEndpoint removes an endpoint. Its deliveries stay in the log, and the pending ones fail when they are due.
func (s *Store) DeleteEndpoint(ctx context.Context, endpoint Endpoint) error {
	_, err := s.endpoints.DeleteOne(ctx, bson.M{"_id": endpoint.ID})
	if err != nil {
		return fmt.Errorf("delete an endpoint: %w", err)
	}
	return nil
}

func (s *Store) enabledEndpoints(ctx context.Context, tenants ...string) ([]Endpoint, error) {
	endpoints, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"tenant": bson.M{"$in": tenants}, "enabled": true})
	if err != nil {
		return endpoints, fmt.Errorf("read the enabled endpoints: %w", err)
	}
	return endpoints, nil
}

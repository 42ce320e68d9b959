package store

import (
	"context"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Target is an endpoint, or a tenant's callbacks, at the time of a claim.
type Target struct {
	Keys [][]byte
	// Obstacle says why nothing can be sent, if so.
	Obstacle string

	endpoint Endpoint
}

// setTargets gives each job its Target, reading each endpoint and each tenant's secrets once.
func (s *Store) setTargets(ctx context.Context, jobs []*Job) error {
	endpoints, callbacks := map[string]*Target{}, map[string]*Target{}
	for _, job := range jobs {
		targets, owner := endpoints, job.EndpointID
		if owner == "" {
			targets, owner = callbacks, job.Tenant
		}
		if targets[owner] == nil {
			targets[owner] = &Target{Obstacle: "not sent: the endpoint has been deleted"}
		}
		job.Target = targets[owner]
	}
	return s.loadTargets(ctx, endpoints, callbacks)
}

// loadTargets fills in the targets that exist, which are given by endpoint and by tenant.
func (s *Store) loadTargets(ctx context.Context, endpoints, callbacks map[string]*Target) error {
	secrets, err := s.callbackSecrets(ctx, slices.Collect(maps.Keys(callbacks)))
	if err != nil {
		return err
	}
	for tenant, target := range callbacks {
		*target = s.target(tenant, secrets[tenant])
	}
	if len(endpoints) == 0 {
		return nil
	}
	found, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(endpoints))}})
	for _, endpoint := range found {
		target := Target{Obstacle: "not sent: the endpoint is disabled"}
		if endpoint.Enabled {
			target = s.target(endpoint.ID, endpoint.Secrets)
		}
		target.endpoint = endpoint
		*endpoints[endpoint.ID] = target
	}
	return err
}

// target keeps a damaged secret from failing the other deliveries of its batch.
func (s *Store) target(owner string, secrets []secret) Target {
	keys, err := s.unseal(owner, secrets)
	if err != nil {
		return Target{Obstacle: "not sent: the signing secret cannot be read"}
	}
	return Target{Keys: keys}
}

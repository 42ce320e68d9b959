package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
)

// Target is where a job goes and how it is signed, at the time of its claim.
type Target struct {
	// URL is whole, so it must not be stored, logged or shown.
	URL  string
	Keys [][]byte
	// Obstacle says why nothing can be sent, if so.
	Obstacle string

	// endpoint is nil for a callback and for a deleted endpoint.
	endpoint *Endpoint
}

// setTargets gives each job its Target. It reads each endpoint and each tenant's secrets once.
func (s *Store) setTargets(ctx context.Context, jobs []*Job) error {
	tenants, endpoints := map[string]Target{}, map[string]Target{}
	for _, job := range jobs {
		if job.EndpointID == "" {
			tenants[job.Tenant] = Target{}
		} else {
			endpoints[job.EndpointID] = Target{Obstacle: "not sent: the endpoint has been deleted"}
		}
	}
	secrets, err := s.callbackSecrets(ctx, slices.Collect(maps.Keys(tenants)))
	if err != nil {
		return err
	}
	for tenant := range tenants {
		tenants[tenant] = s.signedBy(tenant, secrets[tenant])
	}
	if err := s.loadEndpoints(ctx, endpoints); err != nil {
		return err
	}
	for _, job := range jobs {
		switch {
		case job.damaged || len(job.Body) == 0:
			job.Target = Target{Obstacle: "not sent: the stored delivery is damaged"}
		case job.EndpointID == "":
			job.Target = s.withURL(tenants[job.Tenant], job.ID, job.URL, job.SealedURL)
		default:
			job.Target = endpoints[job.EndpointID]
		}
	}
	return nil
}

// loadEndpoints replaces the targets of those endpoints that exist.
func (s *Store) loadEndpoints(ctx context.Context, targets map[string]Target) error {
	if len(targets) == 0 {
		return nil
	}
	found, err := mongodb.FindAll[Endpoint](ctx, s.endpoints, bson.M{"_id": bson.M{"$in": slices.Collect(maps.Keys(targets))}})
	if err != nil {
		return fmt.Errorf("read the endpoints of claimed deliveries: %w", err)
	}
	for _, endpoint := range found {
		targets[endpoint.ID] = s.TargetOf(&endpoint)
	}
	return nil
}

// TargetOf is where the endpoint's webhooks go now.
func (s *Store) TargetOf(endpoint *Endpoint) (target Target) {
	switch {
	case endpoint.damaged:
		target.Obstacle = "not sent: the stored endpoint is damaged"
	case !endpoint.Enabled:
		target.Obstacle = "not sent: the endpoint is disabled"
	default:
		target = s.withURL(s.signedBy(endpoint.ID, endpoint.Secrets), endpoint.ID, endpoint.URL, endpoint.SealedURL)
	}
	target.endpoint = endpoint
	return target
}

// signedBy and withURL turn an error into an Obstacle, so that it does not fail the other deliveries of the batch.
func (s *Store) signedBy(owner string, secrets []secret) Target {
	keys, err := s.unseal(owner, secrets)
	if err != nil {
		return Target{Obstacle: "not sent: the signing secret cannot be read"}
	}
	return Target{Keys: keys}
}

func (s *Store) withURL(target Target, owner, shown string, sealed []byte) Target {
	url, err := secreturl.Open(s.keys, owner, shown, sealed)
	if err != nil {
		return Target{Obstacle: "not sent: the stored URL cannot be read"}
	}
	target.URL = url
	return target
}

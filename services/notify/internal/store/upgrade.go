package store

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
)

// Upgrade brings the endpoints and deliveries of database format 1 up to date. Their URLs are in clear, and the links in
// their bodies have the host that a request named. Finished deliveries are included, because they can be sent again.
func (s *Store) Upgrade(ctx context.Context, publicURL string) error {
	err := mongodb.UpgradeDocuments(ctx, s.endpoints, secreturl.Format, func(stored bson.Raw) bson.M {
		var endpoint Endpoint
		mongodb.DecodeReadable(stored, &endpoint)
		fields := bson.M{}
		if endpoint.SealedURL == nil {
			fields["url"], fields["sealedUrl"] = secreturl.Seal(s.keys, endpoint.ID, endpoint.URL)
		}
		return fields
	})
	if err != nil {
		return err
	}
	return mongodb.UpgradeDocuments(ctx, s.deliveries, secreturl.Format, func(stored bson.Raw) bson.M {
		var delivery Delivery
		mongodb.DecodeReadable(stored, &delivery)
		fields := bson.M{"body": outbox.WithOwnLink(delivery.Body, publicURL), "url": secreturl.Hide(delivery.URL)}
		if delivery.EndpointID == "" && delivery.SealedURL == nil {
			_, fields["sealedUrl"] = secreturl.Seal(s.keys, delivery.ID, delivery.URL)
		}
		return fields
	})
}

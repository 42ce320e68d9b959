package outbox

import (
	"context"
	"encoding/json"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Upgrade brings the notices of database format 1 up to date. Their callback URLs are in clear, and their links have
// the host that a request named.
func (o *Outbox) Upgrade(ctx context.Context, keys *keyring.Keyring, publicURL string) error {
	return mongodb.UpgradeDocuments(ctx, o.notices, secreturl.Format, func(stored bson.Raw) bson.M {
		var notice Notice
		mongodb.DecodeReadable(stored, &notice)
		fields := bson.M{"body": WithOwnLink(notice.Body, publicURL)}
		if notice.CallbackURL != "" && notice.SealedCallbackURL == nil {
			fields["callbackUrl"], fields["sealedCallbackUrl"] = secreturl.Seal(keys, notice.ExportID, notice.CallbackURL)
		}
		return fields
	})
}

// WithOwnLink returns a webhook's body with a statusUrl under publicURL. A body without a link stays as it is.
func WithOwnLink(body []byte, publicURL string) []byte {
	var webhook contract.Webhook
	if json.Unmarshal(body, &webhook) != nil || webhook.Data.StatusURL == "" {
		return body
	}
	webhook.Data.StatusURL = StatusURL(publicURL, webhook.Data.ID)
	changed, _ := json.Marshal(webhook) // What was decoded can be encoded.
	return changed
}

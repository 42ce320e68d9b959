// Package outbox carries news of finished exports to the notify service. A notice is added in the transaction that
// finishes its export and removed in the one that creates its deliveries, so each is handed over exactly once.
package outbox

import (
	"context"
	"fmt"
	"log/slog"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Notice says that an export has finished.
type Notice struct {
	ExportID string               `bson:"_id"`
	Tenant   string               `bson:"tenant"`
	Type     contract.WebhookType `bson:"type"`
	// CallbackURL and SealedCallbackURL are what secreturl.Seal made for ExportID.
	CallbackURL       string `bson:"callbackUrl,omitempty"`
	SealedCallbackURL []byte `bson:"sealedCallbackUrl,omitempty"`
	// CallbackOnly keeps the notice from the tenant's endpoints.
	CallbackOnly bool `bson:"callbackOnly,omitempty"`
	// Body is the JSON of a contract.Webhook.
	Body []byte `bson:"body"`
	// Format is set by Add.
	Format int `bson:"formatVersion"`
}

// UnmarshalBSON drops the body of a damaged notice. Its deliveries then fail, and it holds up no other notice.
func (n *Notice) UnmarshalBSON(data []byte) error {
	type fields Notice
	if mongodb.DecodeReadable(data, (*fields)(n)) {
		n.Body = nil
	}
	return nil
}

// StatusURL is the link to an export. publicURL is the operator's setting, and never comes from a request.
func StatusURL(publicURL, exportID string) string { return publicURL + "/v1/exports/" + exportID }

// Outbox holds the notices that wait for the notify service.
type Outbox struct{ notices *mongo.Collection }

// Open prepares the Outbox's collection.
func Open(ctx context.Context, db *mongo.Database) (*Outbox, error) {
	notices, err := mongodb.Ensure(ctx, db, mongodb.Schema{Name: "outbox"})
	return &Outbox{notices}, err
}

// Add stores a notice. ctx belongs to the caller's transaction.
func (o *Outbox) Add(ctx context.Context, notice Notice) error {
	notice.Format = secreturl.Format
	if _, err := o.notices.InsertOne(ctx, notice); err != nil {
		return fmt.Errorf("add a notice to the outbox: %w", err)
	}
	return nil
}

// Take removes and returns the oldest notices. ctx belongs to the caller's transaction.
func (o *Outbox) Take(ctx context.Context, limit int64) ([]Notice, error) {
	notices, err := mongodb.FindAll[Notice](ctx, o.notices, bson.M{}, options.Find().SetSort(mongodb.Keys("_id")).SetLimit(limit))
	if err != nil {
		return nil, fmt.Errorf("read the outbox: %w", err)
	}
	if len(notices) == 0 {
		return nil, nil
	}
	if _, err := o.notices.DeleteMany(ctx, bson.M{"_id": bson.M{"$lte": notices[len(notices)-1].ExportID}}); err != nil {
		return nil, fmt.Errorf("remove notices from the outbox: %w", err)
	}
	return notices, nil
}

// Watch calls added whenever there may be a new notice, until ctx ends.
func (o *Outbox) Watch(ctx context.Context, log *slog.Logger, added func()) {
	mongodb.Watch(ctx, log, o.notices, func(string) { added() })
}

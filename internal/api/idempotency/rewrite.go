package idempotency

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const (
	// keysAtOnce is how many records are found at one time, and bodiesAtOnce how many are read. A body may have a megabyte.
	keysAtOnce   = 5000
	bodiesAtOnce = 32
)

var resourceIndex = mongodb.Keys("resource", "_id")

// resourceOf is the id of the order, export or other resource that a body shows. Each begins with its id.
func resourceOf(body []byte) string {
	rest, found := bytes.CutPrefix(body, []byte(`{"id":"`))
	if !found {
		return ""
	}
	id, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(id)
}

// Change gives a recorded body's new bytes.
type Change func(body []byte) ([]byte, error)

// Rewrite changes the recorded bodies that show any of a tenant's resources. A repeat of their requests still has no
// effect, and gets the changed body.
func (l *Ledger) Rewrite(ctx context.Context, tenant string, resources []string, change Change) error {
	return l.rewrite(ctx, tenant, bson.M{"$in": resources}, change)
}

// RewriteKind is Rewrite for all the resources whose ids have the prefix. It reads each of their records.
func (l *Ledger) RewriteKind(ctx context.Context, tenant, idPrefix string, change Change) error {
	return l.rewrite(ctx, tenant, bson.M{"$gt": idPrefix, "$lt": idPrefix + "~"}, change)
}

func (l *Ledger) rewrite(ctx context.Context, tenant string, resource bson.M, change Change) error {
	// Records of database format 1 do not name their resource, so they get it first.
	err := l.update(ctx, tenant, bson.M{"$eq": nil}, func(_ string, body []byte) (bson.M, error) {
		return bson.M{"resource": resourceOf(body)}, nil
	})
	if err != nil {
		return err
	}
	return l.update(ctx, tenant, resource, func(keyID string, body []byte) (bson.M, error) {
		changed, err := change(body)
		if err != nil || bytes.Equal(changed, body) {
			return nil, err
		}
		return bson.M{"body": l.keys.Seal(keyID, changed)}, nil
	})
}

// fieldsToSet gives a record's new fields from its id and its unsealed body, or nil to leave it alone.
type fieldsToSet func(keyID string, body []byte) (bson.M, error)

// update changes each of the tenant's records whose resource meets the condition.
func (l *Ledger) update(ctx context.Context, tenant string, condition bson.M, fields fieldsToSet) error {
	byID := mongodb.Keys("_id")
	find := options.Find().SetHint(resourceIndex).SetSort(byID).SetProjection(byID).SetLimit(keysAtOnce).SetBatchSize(keysAtOnce + 1)
	for after := tenant + "/"; ; {
		// "0" is the character after the slash.
		filter := bson.M{"resource": condition, "_id": bson.M{"$gt": after, "$lt": tenant + "0"}}
		found, err := mongodb.FindAll[Record](ctx, l.records, filter, find)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(found, bodiesAtOnce) {
			if err := l.updateSome(ctx, some, fields); err != nil {
				return err
			}
			background.Alive(ctx)
		}
		if len(found) < keysAtOnce {
			return nil
		}
		after = found[len(found)-1].ID
	}
}

func (l *Ledger) updateSome(ctx context.Context, wanted []Record, fields fieldsToSet) error {
	keyIDs := make([]string, len(wanted))
	for i, record := range wanted {
		keyIDs[i] = record.ID
	}
	records, err := l.Find(ctx, keyIDs)
	if err != nil {
		return err
	}
	var writes []mongo.WriteModel
	for _, record := range records {
		body, err := l.keys.Unseal(record.ID, record.Response.Body)
		if err != nil {
			return fmt.Errorf("unseal an idempotency record: %w", err)
		}
		set, err := fields(record.ID, body)
		if err != nil {
			return fmt.Errorf("rewrite an idempotency record: %w", err)
		}
		if set == nil {
			continue
		}
		// The record may have expired meanwhile, and its key been used again.
		same := bson.M{"_id": record.ID, "expiresAt": record.ExpiresAt}
		writes = append(writes, mongo.NewUpdateOneModel().SetFilter(same).SetUpdate(bson.M{"$set": set}))
	}
	if len(writes) == 0 {
		return nil
	}
	if _, err := l.records.BulkWrite(ctx, writes); err != nil {
		return fmt.Errorf("store rewritten idempotency records: %w", err)
	}
	return nil
}

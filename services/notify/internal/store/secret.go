package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

const (
	secretBytes = 32
	// overlap is how long a secret goes on signing after it is replaced.
	overlap = 24 * time.Hour
	// maxSecrets bounds the signature header of a receiver whose secret is rotated again and again.
	maxSecrets = 10
)

// secret is a sealed signing key. Lists of them have the current one first.
type secret struct {
	Sealed    []byte    `bson:"sealed"`
	ExpiresAt time.Time `bson:"expiresAt,omitempty"`
}

func (s secret) expired() bool { return !s.ExpiresAt.IsZero() && time.Now().After(s.ExpiresAt) }

// tenantDocument holds a tenant's callback secret.
type tenantDocument struct {
	Tenant  string   `bson:"_id"`
	Secrets []secret `bson:"secrets"`
}

// rotate puts a new secret before the owner's others, and returns it as its user sees it.
func (s *Store) rotate(owner string, old []secret) (secrets []secret, shown string) {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key)
	secrets = slices.Concat([]secret{{Sealed: s.keys.Seal(sealedFor(owner), key)}}, old)
	if len(old) > 0 {
		secrets[1].ExpiresAt = time.Now().Add(overlap)
	}
	return slices.DeleteFunc(secrets[:min(len(secrets), maxSecrets)], secret.expired), show(key)
}

// unseal returns the keys that sign now.
func (s *Store) unseal(owner string, secrets []secret) (keys [][]byte, err error) {
	for _, secret := range secrets {
		if secret.expired() {
			continue
		}
		key, err := s.keys.Unseal(sealedFor(owner), secret.Sealed)
		if err != nil {
			return nil, fmt.Errorf("open the webhook secret of %s: %w", owner, err)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("the webhook secret of %s is missing", owner)
	}
	return keys, nil
}

func sealedFor(owner string) string { return "webhook secret of " + owner }

func show(key []byte) string { return "whsec_" + base64.StdEncoding.EncodeToString(key) }

// CallbackSecret returns the tenant's current secret.
func (s *Store) CallbackSecret(ctx context.Context, tenant string) (string, error) {
	secrets, err := s.callbackSecrets(ctx, []string{tenant})
	if err != nil {
		return "", err
	}
	keys, err := s.unseal(tenant, secrets[tenant])
	if err != nil {
		return "", err
	}
	return show(keys[0]), nil
}

// RotateCallbackSecret returns the tenant's new secret. ctx belongs to a transaction.
func (s *Store) RotateCallbackSecret(ctx context.Context, tenant string) (string, error) {
	old, err := s.callbackSecrets(ctx, []string{tenant})
	if err != nil {
		return "", err
	}
	secrets, shown := s.rotate(tenant, old[tenant])
	_, err = s.tenants.UpdateByID(ctx, tenant, bson.M{"$set": bson.M{"secrets": secrets}})
	if err != nil {
		return shown, fmt.Errorf("save the callback secret: %w", err)
	}
	return shown, nil
}

// callbackSecrets returns the secrets of each of the tenants, making the first for those that have none.
func (s *Store) callbackSecrets(ctx context.Context, tenants []string) (map[string][]secret, error) {
	secrets := map[string][]secret{}
	for len(tenants) > 0 {
		found, err := mongodb.FindAll[bson.Raw](ctx, s.tenants, bson.M{"_id": bson.M{"$in": tenants}})
		if err != nil {
			return nil, fmt.Errorf("read the callback secrets: %w", err)
		}
		for _, stored := range found {
			// A tenant whose secrets are damaged has none that sign, until it rotates them.
			var document tenantDocument
			mongodb.DecodeReadable(stored, &document)
			secrets[document.Tenant] = document.Secrets
		}
		tenants = slices.DeleteFunc(tenants, func(tenant string) bool {
			_, exists := secrets[tenant]
			return exists
		})
		if len(tenants) == 0 {
			break
		}
		creations := make([]mongo.WriteModel, len(tenants))
		for i, tenant := range tenants {
			creations[i] = s.tenantUpsert(tenant, bson.M{})
		}
		if _, err := s.tenants.BulkWrite(ctx, creations); err != nil {
			return nil, fmt.Errorf("create callback secrets: %w", err)
		}
	}
	return secrets, nil
}

// tenantUpsert applies update to the tenant's document, which it creates with a secret if need be.
func (s *Store) tenantUpsert(tenant string, update bson.M) mongo.WriteModel {
	first, _ := s.rotate(tenant, nil)
	update["$setOnInsert"] = bson.M{"secrets": first}
	return mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": tenant}).SetUpdate(update).SetUpsert(true)
}

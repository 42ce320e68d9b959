// Package apikeys owns API keys. Only a key's hash is stored, and a revoked or expired key stops working on every instance
// within seconds.
package apikeys

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/singleflight"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	secretPrefix = "ofk_"
	hintLength   = len(secretPrefix) + 4
	maxName      = 100
)

var tenantPattern = regexp.MustCompile(`^[a-z0-9_-]{1,64}$`)

// Key is what is known of an API key.
type Key struct {
	ID        string           `bson:"id" json:"id"`
	Name      string           `bson:"name,omitempty" json:"name,omitempty"`
	Hash      string           `bson:"_id" json:"-"`
	Hint      string           `bson:"hint" json:"hint"`
	Tenant    string           `bson:"tenant" json:"tenant"`
	Scopes    []contract.Scope `bson:"scopes" json:"scopes"`
	CreatedAt time.Time        `bson:"createdAt" json:"createdAt"`
	ExpiresAt time.Time        `bson:"expiresAt,omitempty" json:"expiresAt,omitzero"`
	RevokedAt time.Time        `bson:"revokedAt,omitempty" json:"revokedAt,omitzero"`
}

// Store holds the keys.
type Store struct {
	keys    *mongo.Collection
	lookups singleflight.Group
	trusted sync.Map // hash to *trustedKey
}

// New makes a Store.
func New(db *mongo.Database) *Store { return &Store{keys: db.Collection("api_keys")} }

// Hash is the form in which a key is stored. Keys are random, so a fast hash is enough.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Options are what can be chosen of a new key. Only Tenant is required.
type Options struct {
	Tenant string
	// No Scopes means all but erasures, which cannot be undone and so is given only by name.
	Scopes []contract.Scope
	// Name tells people what the key is for.
	Name      string
	ExpiresAt time.Time
}

func (o Options) check() error {
	if !tenantPattern.MatchString(o.Tenant) {
		return fmt.Errorf("tenant %q must be 1 to 64 of a-z, 0-9, _ and -", o.Tenant)
	}
	for _, scope := range o.Scopes {
		if !slices.Contains(contract.Scopes, scope) {
			return fmt.Errorf("scope %q is not one of %v", scope, contract.Scopes)
		}
	}
	if !utf8.ValidString(o.Name) || utf8.RuneCountInString(o.Name) > maxName || strings.ContainsFunc(o.Name, unicode.IsControl) {
		return fmt.Errorf("the name must be one line of at most %d characters", maxName)
	}
	if !o.ExpiresAt.IsZero() && !o.ExpiresAt.After(time.Now()) {
		return fmt.Errorf("the key would expire at %s, which has passed", contract.NewTime(o.ExpiresAt))
	}
	return nil
}

// Create is CreateWith for a key that has no name and never expires.
func (s *Store) Create(ctx context.Context, tenant string, scopes ...contract.Scope) (string, error) {
	return s.CreateWith(ctx, Options{Tenant: tenant, Scopes: scopes})
}

// CreateWith makes a key and returns its secret, which cannot be read again.
func (s *Store) CreateWith(ctx context.Context, chosen Options) (string, error) {
	if err := chosen.check(); err != nil {
		return "", err
	}
	granted := slices.DeleteFunc(slices.Clone(contract.Scopes), func(scope contract.Scope) bool {
		byDefault := len(chosen.Scopes) == 0 && scope != contract.ScopeErasures
		return !byDefault && !slices.Contains(chosen.Scopes, scope)
	})
	secret := secretPrefix + rand.Text() + rand.Text()
	_, err := s.keys.InsertOne(ctx, Key{
		ID: ids.New("key_"), Name: chosen.Name, Hash: Hash(secret), Hint: secret[:hintLength], Tenant: chosen.Tenant,
		Scopes: granted, CreatedAt: time.Now(), ExpiresAt: chosen.ExpiresAt,
	})
	if err != nil {
		return "", fmt.Errorf("store the API key: %w", err)
	}
	return secret, nil
}

// GrantAll gives a key every scope, also those that did not exist when it was made.
func (s *Store) GrantAll(ctx context.Context, secret string) error {
	if _, err := s.keys.UpdateByID(ctx, Hash(secret), bson.M{"$set": bson.M{"scopes": contract.Scopes}}); err != nil {
		return fmt.Errorf("give the API key every scope: %w", err)
	}
	return nil
}

// List returns a tenant's keys, or all keys if tenant is empty, oldest first.
func (s *Store) List(ctx context.Context, tenant string) ([]Key, error) {
	filter := bson.M{}
	if tenant != "" {
		filter["tenant"] = tenant
	}
	keys, err := mongodb.FindAll[Key](ctx, s.keys, filter, options.Find().SetSort(mongodb.Keys("id")))
	if err != nil {
		return nil, fmt.Errorf("list the API keys: %w", err)
	}
	return keys, nil
}

// Revoke ends a key, given its id or the key itself.
func (s *Store) Revoke(ctx context.Context, idOrSecret string) error {
	result, err := s.keys.UpdateOne(ctx, bson.M{"$or": []bson.M{{"id": idOrSecret}, {"_id": Hash(idOrSecret)}}},
		bson.M{"$min": bson.M{"revokedAt": time.Now()}})
	if err != nil {
		return fmt.Errorf("revoke the API key: %w", err)
	}
	if result.MatchedCount == 0 {
		return errors.New("no such key; give the key itself or an id from `orderfeed keys list`")
	}
	return nil
}

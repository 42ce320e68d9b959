package apikeys

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// TrustPeriod is how long an instance trusts a key that it has looked up.
	TrustPeriod = 2 * time.Second
	// lookupTimeout also makes the 503 prompt when MongoDB hangs, as every request starts with its key.
	lookupTimeout = 3 * time.Second
	// maxRenewed bounds how long a request waits for a renewal. Further keys are looked up one by one.
	maxRenewed = 2000
	// renewal is the name of the lookup that renews many keys. Other lookups are named by their hash.
	renewal = "renewal"
)

type trustedKey struct {
	Key
	until time.Time
	// used is set once the key has been asked for since it was looked up.
	used atomic.Bool
}

// Authenticate returns the live key with the hash, or an UNAUTHENTICATED error.
func (s *Store) Authenticate(ctx context.Context, hash string) (Key, error) {
	known := s.use(hash)
	if known != nil && time.Now().After(known.until) {
		// One query renews every key that is in use, where thousands of open streams would each make their own.
		if err := s.lookUp(ctx, renewal, s.expiring); err != nil {
			return Key{}, err
		}
		known = s.use(hash)
	}
	if known == nil || time.Now().After(known.until) {
		if err := s.lookUp(ctx, hash, func() []string { return []string{hash} }); err != nil {
			return Key{}, err
		}
		known = s.use(hash)
		if known == nil {
			return Key{}, contract.Errorf(contract.CodeUnauthenticated, "The API key is unknown or revoked.")
		}
	}
	if err := known.checkExpiry(); err != nil {
		return Key{}, err
	}
	return known.Key, nil
}

func (k Key) checkExpiry() error {
	if k.ExpiresAt.IsZero() || time.Now().Before(k.ExpiresAt) {
		return nil
	}
	return contract.Errorf(contract.CodeUnauthenticated,
		"The API key expired at %s. Ask the server's operator for a new one.", contract.NewTime(k.ExpiresAt))
}

func (s *Store) use(hash string) *trustedKey {
	entry, _ := s.trusted.Load(hash)
	known, _ := entry.(*trustedKey)
	if known != nil {
		known.used.Store(true)
	}
	return known
}

// expiring lists the keys in use whose trust is at least half over, and forgets those that have long been idle.
func (s *Store) expiring() (hashes []string) {
	soon, idle := time.Now().Add(TrustPeriod/2), time.Now().Add(-time.Minute)
	for hash, entry := range s.trusted.Range {
		known := entry.(*trustedKey)
		if known.used.Load() && known.until.Before(soon) && len(hashes) < maxRenewed {
			hashes = append(hashes, known.Hash)
		} else if known.until.Before(idle) {
			s.trusted.CompareAndDelete(hash, entry)
		}
	}
	return hashes
}

// lookUp caches those of the keys that are not revoked, and forgets the others. Concurrent calls with one name share a query.
func (s *Store) lookUp(ctx context.Context, name string, hashes func() []string) error {
	_, err, _ := s.lookups.Do(name, func() (any, error) {
		ctx, cancel := background.Grace(ctx, lookupTimeout)
		defer cancel()
		// MongoDB refuses a null list, so the slice must not be nil.
		wanted := append([]string{}, hashes()...)
		until := time.Now().Add(TrustPeriod)
		filter := bson.M{"_id": bson.M{"$in": wanted}, "revokedAt": nil}
		keys, err := mongodb.FindAll[Key](ctx, s.keys, filter, options.Find().SetBatchSize(maxRenewed+1))
		if err != nil {
			return nil, fmt.Errorf("look up API keys: %w", err)
		}
		live := make(map[string]bool, len(keys))
		for _, key := range keys {
			live[key.Hash] = true
			s.trusted.Store(key.Hash, &trustedKey{Key: key, until: until})
		}
		for _, hash := range wanted {
			if !live[hash] {
				s.trusted.Delete(hash)
			}
		}
		return nil, nil
	})
	return err
}

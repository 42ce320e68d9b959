package apikeys

import (
	"context"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// TrustPeriod is how long a replica trusts a key that it has looked up.
	TrustPeriod = 2 * time.Second
	// lookupTimeout also makes the 503 prompt when MongoDB hangs, as every request starts with its key.
	lookupTimeout = 3 * time.Second
	// maxRenewed bounds how long a request waits for a renewal. Further keys are looked up one by one.
	maxRenewed = 2000
	// renewal names the one lookup that is for no single hash.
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
		if known = s.use(hash); known == nil {
			return Key{}, contract.Errorf(contract.CodeUnauthenticated, "The API key is unknown or revoked.")
		}
	}
	return known.Key, nil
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
		if known := entry.(*trustedKey); known.used.Load() && known.until.Before(soon) && len(hashes) < maxRenewed {
			hashes = append(hashes, known.Hash)
		} else if known.until.Before(idle) {
			s.trusted.CompareAndDelete(hash, entry)
		}
	}
	return hashes
}

// lookUp trusts those of the hashes that are of live keys, and forgets the others. Callers with one name share it.
func (s *Store) lookUp(ctx context.Context, name string, hashes func() []string) error {
	_, err, _ := s.lookups.Do(name, func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		wanted, until := append([]string{}, hashes()...), time.Now().Add(TrustPeriod)
		keys, err := mongodb.FindAll[Key](ctx, s.keys, bson.M{"_id": bson.M{"$in": wanted}, "revokedAt": nil}, options.Find().SetBatchSize(maxRenewed+1))
		if err != nil {
			return nil, err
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

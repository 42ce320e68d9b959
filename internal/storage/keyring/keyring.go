// Package keyring owns the database's identity: the server id and a master key. The master key is
// stored wrapped by the operator's secret and never changes, so what it signed or sealed outlives a rotation.
package keyring

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/dbformat"
)

const (
	// tokenVersion is the first byte of every signed token.
	tokenVersion    = 1
	signatureBytes  = 16
	minSecretLength = 32
)

// Keyring signs and seals with keys that all instances share.
type Keyring struct {
	ServerID string
	signing  []byte
	sealing  cipher.AEAD
}

type identity struct {
	FormatVersion int    `bson:"formatVersion"`
	ServerID      string `bson:"serverId"`
	// WrappedKeys holds the master key once for each secret that may open it.
	WrappedKeys [][]byte `bson:"wrappedKeys"`
}

// Open reads the identity, or creates it in a new database. With a previous secret, both secrets open the database
// from now on; opening it with one secret alone retires the other.
func Open(ctx context.Context, db *mongo.Database, secret, previousSecret string) (*Keyring, error) {
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("ORDERFEED_SECRET must have %d characters or more; make one with: openssl rand -hex 32", minSecretLength)
	}
	wrappers := []cipher.AEAD{newCipher(derive([]byte(secret), "wrap"))}
	if previousSecret != "" {
		wrappers = append(wrappers, newCipher(derive([]byte(previousSecret), "wrap")))
	}
	if _, err := dbformat.Read(ctx, db); err != nil {
		return nil, err
	}
	master := make([]byte, 32)
	_, _ = rand.Read(master)

	collection, byID := dbformat.Identity(db)
	var stored identity
	err := collection.FindOneAndUpdate(ctx, byID,
		bson.M{"$setOnInsert": identity{dbformat.Current, ids.New("srv_"), wrap(wrappers, master)}},
		options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)).Decode(&stored)
	if err != nil {
		return nil, fmt.Errorf("read the server's identity: %w", err)
	}
	master = unwrap(wrappers, stored.WrappedKeys)
	if master == nil {
		return nil, errors.New("ORDERFEED_SECRET is not the secret of this database; " +
			"to change it, give the old one as ORDERFEED_PREVIOUS_SECRET")
	}
	if _, err := collection.UpdateOne(ctx, byID, bson.M{"$set": bson.M{"wrappedKeys": wrap(wrappers, master)}}); err != nil {
		return nil, fmt.Errorf("store the server's key: %w", err)
	}
	return &Keyring{ServerID: stored.ServerID, signing: derive(master, "sign"), sealing: newCipher(derive(master, "seal"))}, nil
}

func wrap(wrappers []cipher.AEAD, master []byte) (wrapped [][]byte) {
	for _, wrapper := range wrappers {
		wrapped = append(wrapped, wrapper.Seal(nil, nil, master, nil))
	}
	return wrapped
}

func unwrap(wrappers []cipher.AEAD, wrapped [][]byte) []byte {
	for _, wrapper := range wrappers {
		for _, candidate := range wrapped {
			if master, err := wrapper.Open(nil, nil, candidate, nil); err == nil {
				return master
			}
		}
	}
	return nil
}

func derive(key []byte, purpose string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

func newCipher(key []byte) cipher.AEAD {
	// Neither call can fail with a 32-byte key.
	block, _ := aes.NewCipher(key)
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Seal encrypts a value for storage. It opens only for the same owner, such as the id of its document.
func (k *Keyring) Seal(owner string, plain []byte) []byte {
	return k.sealing.Seal(nil, nil, plain, []byte(owner))
}

// Unseal reverses Seal.
func (k *Keyring) Unseal(owner string, sealed []byte) ([]byte, error) {
	return k.sealing.Open(nil, nil, sealed, []byte(owner))
}

// Sign makes a URL-safe token that carries payload, readable but not alterable, for one purpose.
func (k *Keyring) Sign(purpose string, payload []byte) string {
	token := append([]byte{tokenVersion}, payload...)
	signature := derive(k.signing, fmt.Sprintf("%d:%s%s", len(purpose), purpose, token))
	return base64.RawURLEncoding.EncodeToString(append(token, signature[:signatureBytes]...))
}

// Verify returns the payload of a token that Sign made for the same purpose.
func (k *Keyring) Verify(purpose, token string) (payload []byte, ok bool) {
	raw, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(raw) <= signatureBytes {
		return nil, false
	}
	payload = raw[1 : len(raw)-signatureBytes]
	return payload, hmac.Equal([]byte(token), []byte(k.Sign(purpose, payload)))
}

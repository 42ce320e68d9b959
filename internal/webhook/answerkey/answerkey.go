// Package answerkey lets an erasure remove what receivers answered to order webhooks. An answer can repeat the orders
// that were sent, so it is stored only encrypted, under a key of its endpoint. Replacing the keys makes all earlier
// answers unreadable at once, however long the delivery log is, and also one that is stored a moment later.
package answerkey

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
)

// Collection has a document for each endpoint with order events. The notify service owns it.
const Collection = "webhook_subscriptions"

// Key encrypts one endpoint's answers.
type Key [32]byte

// New makes a random Key.
func New() (key Key) {
	_, _ = rand.Read(key[:])
	return key
}

func (k Key) cipher() cipher.AEAD {
	// Both fail only on a key of a wrong size.
	block, _ := aes.NewCipher(k[:])
	gcm, _ := cipher.NewGCMWithRandomNonce(block)
	return gcm
}

// Seal encrypts an answer. An empty one gives nil.
func (k Key) Seal(answer string) []byte {
	if answer == "" {
		return nil
	}
	return k.cipher().Seal(nil, nil, []byte(answer), nil)
}

// Open reverses Seal. It gives "" for an answer that another key sealed.
func (k Key) Open(sealed []byte) string {
	if sealed == nil {
		return ""
	}
	answer, _ := k.cipher().Open(nil, nil, sealed, nil)
	return string(answer)
}

// Replace gives the tenant's endpoints a new key. Call it after the tenant's old versions have been rewritten. It also
// changes each endpoint's stamp, so that a sender drops the events that it has already read, and reads them again.
func Replace(ctx context.Context, db *mongo.Database, tenant string) error {
	change := bson.M{"$set": bson.M{"answerKey": New(), "stamp": bson.NewObjectID()}}
	if _, err := db.Collection(Collection).UpdateMany(ctx, bson.M{"tenant": tenant}, change); err != nil {
		return fmt.Errorf("replace the keys of webhook answers: %w", err)
	}
	return nil
}

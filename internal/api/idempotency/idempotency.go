// Package idempotency owns the records that make a repeated write harmless. A record commits in the transaction of its
// write, so after any crash there are both or neither.
package idempotency

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Retention is an hour over the promised day, for instances whose clocks differ.
const Retention = 25 * time.Hour

// Key is a tenant's idempotency key with the request that carried it. A request without one has a nil Key.
type Key struct {
	ID          string
	fingerprint []byte
}

// NewKey binds a tenant's key to one request.
func NewKey(tenant, key, method, path string, body []byte) *Key {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q\n", method, path)
	hash.Write(body)
	return &Key{ID: tenant + "/" + key, fingerprint: hash.Sum(nil)}
}

// Response is the answer to a successful write.
type Response struct {
	Status   int    `bson:"status"`
	Location string `bson:"location,omitempty"`
	ETag     string `bson:"etag,omitempty"`
	Body     []byte `bson:"body"`
	Replayed bool   `bson:"-"`
}

// Record is a stored Response. Its body is sealed, as some hold secrets.
type Record struct {
	ID          string    `bson:"_id"`
	Fingerprint []byte    `bson:"fingerprint"`
	Response    Response  `bson:",inline"`
	ExpiresAt   time.Time `bson:"expiresAt"`
	// Resource is the id of what the body shows, if it shows one thing. An erasure finds the record by it.
	Resource string `bson:"resource"`
}

// Ledger holds the records.
type Ledger struct {
	records *mongo.Collection
	keys    *keyring.Keyring
}

// Open prepares the Ledger's collection.
func Open(ctx context.Context, db *mongo.Database, keys *keyring.Keyring) (*Ledger, error) {
	records, err := mongodb.Ensure(ctx, db, mongodb.Schema{
		Name: "idempotency_keys", Indexes: []mongo.IndexModel{mongodb.Expiring("expiresAt"), {Keys: resourceIndex}},
	})
	return &Ledger{records, keys}, err
}

// Do runs write in a transaction with its record, unless the key has been used. write may run more than once.
func (l *Ledger) Do(ctx context.Context, key *Key, write func(context.Context) (Response, error)) (Response, error) {
	var response Response
	err := mongodb.Transact(ctx, l.records.Database(), func(ctx context.Context) (err error) {
		if key == nil {
			response, err = write(ctx)
			return err
		}
		found, err := l.Find(ctx, []string{key.ID})
		if err != nil {
			return err
		}
		if record, used := found[key.ID]; used {
			response, err = l.Replay(record, key)
			return err
		}
		response, err = write(ctx)
		if err != nil {
			return err
		}
		if _, err := l.records.InsertOne(ctx, l.Record(key, response)); err != nil {
			return fmt.Errorf("store the idempotency record: %w", err)
		}
		return nil
	})
	return response, err
}

// Find returns the records that exist of the keys with these ids.
func (l *Ledger) Find(ctx context.Context, keyIDs []string) (map[string]Record, error) {
	found := map[string]Record{}
	if len(keyIDs) == 0 {
		return found, nil
	}
	cursor, err := l.records.Find(ctx, bson.M{"_id": bson.M{"$in": keyIDs}})
	if err != nil {
		return nil, fmt.Errorf("find idempotency records: %w", err)
	}
	var records []Record
	if err := cursor.All(ctx, &records); err != nil {
		return nil, fmt.Errorf("read idempotency records: %w", err)
	}
	for _, record := range records {
		found[record.ID] = record
	}
	return found, nil
}

// Replay returns the recorded response if key came with the same request.
func (l *Ledger) Replay(record Record, key *Key) (response Response, err error) {
	if !bytes.Equal(record.Fingerprint, key.fingerprint) {
		return response, contract.Errorf(contract.CodeIdempotencyKeyReused,
			"This Idempotency-Key was used for a request with another method, path or body. Use a new key for each write.")
	}
	response = record.Response
	response.Replayed = true
	response.Body, err = l.keys.Unseal(record.ID, response.Body)
	return response, err
}

// Record makes the record of a response.
func (l *Ledger) Record(key *Key, response Response) Record {
	resource := resourceOf(response.Body)
	response.Body = l.keys.Seal(key.ID, response.Body)
	return Record{
		ID: key.ID, Fingerprint: key.fingerprint, Response: response, ExpiresAt: time.Now().Add(Retention), Resource: resource,
	}
}

// Insert stores a record as part of a larger write, which fails with a duplicate key if the key has been used.
func (l *Ledger) Insert(batch *mongodb.Batch, record Record) {
	document, _ := bson.Marshal(record) // It holds strings, bytes, a number and a time.
	batch.Insert(l.records, document)
}

package erasure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// MaxUnfinished is how many erasures a tenant may have that are not completed.
	MaxUnfinished = 10_000
	// keepCompleted lets a shop show in its yearly audit that it has erased.
	keepCompleted = 400 * 24 * time.Hour
)

var coveredIndex = mongodb.Keys("erasures", "_id")

// Store holds the erasures. It is safe for concurrent use, by any number of instances.
type Store struct {
	orders            *orderstore.Store
	keys              *keyring.Keyring
	erasures, covered *mongo.Collection
	// due wakes this instance's cleaners. Those of other instances notice at their next poll.
	due map[contract.ErasurePlace]background.Signal
}

// Open prepares the Store's collections.
func Open(ctx context.Context, orders *orderstore.Store, keys *keyring.Keyring) (*Store, error) {
	setup := mongodb.Setup{DB: orders.DB}
	s := &Store{
		orders: orders, keys: keys, due: map[contract.ErasurePlace]background.Signal{},
		erasures: setup.Ensure(ctx, mongodb.Schema{Name: "erasures", Indexes: []mongo.IndexModel{
			{Keys: mongodb.Keys("tenant", "_id")}, {Keys: mongodb.Keys("waiting", "tenant")},
			{Keys: mongodb.Keys("completedAt"), Options: options.Index().SetExpireAfterSeconds(int32(keepCompleted.Seconds()))},
		}}),
		covered: setup.Ensure(ctx, mongodb.Schema{Name: "erasure_orders", Indexes: []mongo.IndexModel{
			{Keys: coveredIndex}, {Keys: mongodb.Keys("persons", "_id")},
		}}),
	}
	for _, p := range places {
		s.due[p.name] = background.NewSignal()
	}
	return s, setup.Err
}

// Add queues an erasure of a valid request, in the caller's transaction. Call Wake once that has committed.
func (s *Store) Add(ctx context.Context, tenant, actor string, request contract.ErasureRequest) (Erasure, error) {
	unfinished, err := s.erasures.CountDocuments(ctx, bson.M{"waiting": contract.PlaceRecord, "tenant": tenant})
	if err != nil {
		return Erasure{}, fmt.Errorf("count the tenant's erasures: %w", err)
	}
	if unfinished >= MaxUnfinished {
		return Erasure{}, contract.Errorf(contract.CodeRateLimited,
			"The tenant has %d erasures that are not completed. Wait for some of them.", MaxUnfinished)
	}
	added := Erasure{
		ID: ids.New("era_"), Tenant: tenant, Actor: actor, By: "orderIds", Status: contract.ErasureQueued, CreatedAt: time.Now(),
	}
	if request.CustomerID != "" {
		added.By = "customerId"
	} else if request.Email != "" {
		added.By = "email"
	}
	added.Person = personOf(request)
	plain, _ := json.Marshal(request) // It holds strings.
	added.SealedRequest = s.keys.Seal(added.ID, plain)
	for _, p := range places {
		added.Waiting = append(added.Waiting, p.name)
	}
	if _, err := s.erasures.InsertOne(ctx, added); err != nil {
		return Erasure{}, fmt.Errorf("add an erasure: %w", err)
	}
	return added, nil
}

// personOf is empty for a request that names orders.
func personOf(request contract.ErasureRequest) Person {
	if persons := Persons(request.CustomerID, request.Email); len(persons) > 0 {
		return persons[0]
	}
	return ""
}

// Wake tells this instance's cleaners to look for work.
func (s *Store) Wake() {
	for _, signal := range s.due {
		signal.Raise()
	}
}

// Get returns a tenant's erasure, or NOT_FOUND.
func (s *Store) Get(ctx context.Context, tenant, id string) (Erasure, error) {
	found, err := mongodb.FindOne[Erasure](ctx, s.erasures, bson.M{"_id": id, "tenant": tenant})
	if errors.Is(err, mongo.ErrNoDocuments) {
		return found, contract.Errorf(contract.CodeNotFound, "There is no such erasure.")
	} else if err != nil {
		return found, fmt.Errorf("read an erasure: %w", err)
	}
	return found, nil
}

// Page reads a page of a tenant's erasures, newest first. The walk's query is a status, or empty for all.
func (s *Store) Page(
	ctx context.Context, tenant string, walk *paging.Walk[contract.ErasureStatus, string],
) (contract.Page[contract.Erasure], error) {
	filter := bson.M{"tenant": tenant}
	if walk.Query != "" {
		filter["status"] = walk.Query
	}
	return paging.Newest(ctx, walk, s.erasures, filter, Erasure.Show)
}

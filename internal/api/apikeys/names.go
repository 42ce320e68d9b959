package apikeys

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// Names returns the names of some of a tenant's keys, by id. A revoked key keeps its name.
func (s *Store) Names(ctx context.Context, tenant string, ids []string) (map[string]string, error) {
	names := map[string]string{}
	if len(ids) == 0 {
		return names, nil
	}
	keys, err := mongodb.FindAll[Key](ctx, s.keys, bson.M{"tenant": tenant, "id": bson.M{"$in": ids}})
	if err != nil {
		return nil, fmt.Errorf("read the names of API keys: %w", err)
	}
	for _, key := range keys {
		names[key.ID] = key.Name
	}
	return names, nil
}

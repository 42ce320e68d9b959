package jobs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// RemoveOrphans removes the folders of exports that the database does not know, as after a restore. It takes only those
// begun before a time at which every export has expired anyway, since a copy of the database may share the bucket.
func (s *Store) RemoveOrphans(ctx context.Context, bucket objectstore.Store, begunBefore time.Time) error {
	keys, err := bucket.List(ctx, RootFolder)
	if err != nil {
		return err
	}
	oldKeys, limit := map[string][]string{}, ids.Bound(idPrefix, begunBefore)
	for _, key := range keys {
		// A key is the root folder, a tenant, an export and a file.
		if names := strings.Split(key, "/"); len(names) == 4 && ids.Valid(idPrefix, names[2]) && names[2] < limit {
			oldKeys[names[2]] = append(oldKeys[names[2]], key)
		}
	}
	for id, keys := range oldKeys {
		background.Alive(ctx)
		known, err := mongodb.Count(ctx, s.jobs, bson.M{"_id": id})
		if err != nil {
			return fmt.Errorf("look for export %s: %w", id, err)
		}
		if known > 0 {
			continue
		}
		if err := bucket.Delete(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

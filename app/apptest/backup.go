package apptest

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// BackUp copies the documents of some collections, and returns what puts them back in one transaction.
func (d *Deployment) BackUp(collections ...string) (restore func()) {
	d.t.Helper()
	saved := map[string][]bson.Raw{}
	for _, name := range collections {
		documents, err := mongodb.FindAll[bson.Raw](d.t.Context(), d.DB().Collection(name), bson.M{})
		Must(d.t, err)
		saved[name] = documents
	}
	return func() {
		d.t.Helper()
		Must(d.t, mongodb.Transact(d.t.Context(), d.DB(), func(ctx context.Context) error {
			for name, documents := range saved {
				_, err := d.DB().Collection(name).DeleteMany(ctx, bson.M{})
				if err == nil && len(documents) > 0 {
					_, err = d.DB().Collection(name).InsertMany(ctx, documents)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

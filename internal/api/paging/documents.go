package paging

import (
	"context"
	"fmt"
	"maps"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Newest reads one page of the documents that match filter, by descending _id, and shows each through present.
func Newest[Document, Item any, Query comparable](ctx context.Context, walk *Walk[Query, string], collection *mongo.Collection,
	filter bson.M, present func(Document) Item,
) (page contract.Page[Item], err error) {
	beyond, sort, rest := "$lt", "-_id", maps.Clone(filter)
	if walk.Backward {
		beyond, sort = "$gt", "_id"
	}
	if walk.From != "" {
		rest["_id"] = bson.M{beyond: walk.From}
	}
	find := options.Find().SetSort(mongodb.Keys(sort)).SetLimit(int64(walk.Limit) + 1)
	found, err := mongodb.FindAll[bson.Raw](ctx, collection, rest, find)
	if err != nil {
		return page, fmt.Errorf("read a page of %s: %w", collection.Name(), err)
	}
	rows, _ := Fit(found[:min(len(found), walk.Limit)])
	page.Page = Finish(walk, rows, len(rows) < len(found), func(row bson.Raw) string { return row.Lookup("_id").StringValue() })
	page.Items = make([]Item, len(rows))
	for i, row := range rows {
		var document Document
		if err := bson.Unmarshal(row, &document); err != nil {
			return page, fmt.Errorf("decode a document of %s: %w", collection.Name(), err)
		}
		page.Items[i] = present(document)
	}
	if walk.Count {
		count, err := mongodb.Count(ctx, collection, filter)
		if err != nil {
			return page, fmt.Errorf("count %s: %w", collection.Name(), err)
		}
		page.Page.TotalCount = &count
	}
	return page, nil
}

package mongodb

import (
	"context"
	"errors"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

const (
	formatField  = "formatVersion"
	upgradeBatch = 500
)

// UpgradeDocuments brings every document of an unsharded collection to a format. change returns the fields to set in an
// older document, and a nil value removes its field. New documents must be written with the format as "formatVersion",
// and only after this has returned.
//
// It can be interrupted, repeated and run by several processes at once. It works from the last _id down, so the first
// document shows whether any work is left.
func UpgradeDocuments(ctx context.Context, collection *mongo.Collection, format int, change func(bson.Raw) bson.M) error {
	if err := upgradeDocuments(ctx, collection, format, change); err != nil {
		return fmt.Errorf("upgrade %s to format %d: %w", collection.Name(), format, err)
	}
	return nil
}

func upgradeDocuments(ctx context.Context, collection *mongo.Collection, format int, change func(bson.Raw) bson.M) error {
	upgraded := func(document bson.Raw) bool {
		stored, _ := document.Lookup(formatField).AsInt64OK()
		return stored == int64(format)
	}
	first, err := collection.FindOne(ctx, bson.M{}, options.FindOne().SetSort(Keys("_id"))).Raw()
	if errors.Is(err, mongo.ErrNoDocuments) {
		return nil
	}
	if err != nil || upgraded(first) {
		return err
	}
	for rest := (bson.M{}); ; {
		batch, err := FindAll[bson.Raw](ctx, collection, rest, options.Find().SetSort(Keys("-_id")).SetLimit(upgradeBatch))
		if err != nil || len(batch) == 0 {
			return err
		}
		var writes []mongo.WriteModel
		for _, document := range batch {
			if !upgraded(document) {
				writes = append(writes, upgradeWrite(document, format, change(document)))
			}
		}
		if len(writes) > 0 {
			if _, err := collection.BulkWrite(ctx, writes); err != nil {
				return err
			}
		}
		rest = bson.M{"_id": bson.M{"$lt": batch[len(batch)-1].Lookup("_id")}}
	}
}

// upgradeWrite leaves the document alone if another instance has upgraded it meanwhile.
func upgradeWrite(document bson.Raw, format int, fields bson.M) mongo.WriteModel {
	set, unset := bson.M{formatField: format}, bson.M{}
	for name, value := range fields {
		if value == nil {
			unset[name] = ""
		} else {
			set[name] = value
		}
	}
	return mongo.NewUpdateOneModel().
		SetFilter(bson.M{"_id": document.Lookup("_id"), formatField: bson.M{"$ne": format}}).
		SetUpdate(bson.M{"$set": set, "$unset": unset})
}

package orderstore

import (
	"slices"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"
)

// IDRange is the _ids between Start and End, in the live orders and in the history alike. Neither bound is ever a
// document's _id, because MongoDB 8.0 mixes up which of them is included when it scans a clustered collection backwards.
type IDRange struct{ Start, End string }

// JustAfter sorts after the key and all that start with it, and before any other.
func JustAfter(key string) string { return key + "~" }

// JustBefore sorts before the key, and after any smaller one.
func JustBefore(key string) string { return JustAfter(key[:len(key)-1] + string(key[len(key)-1]-1)) }

// EveryID is the range of all of a tenant's orders.
func EveryID(tenant string) IDRange { return IDRange{tenant + "/", JustAfter(tenant + "/")} }

// Around is the range of one order, given by its live _id, and of all its earlier versions.
func Around(key string) IDRange { return IDRange{JustBefore(key), JustAfter(key)} }

// Filter matches the range. It also routes a query to the tenant's shards.
func (r IDRange) Filter() bson.D {
	return bson.D{{Key: "_id", Value: bson.D{{Key: "$gte", Value: r.Start}, {Key: "$lt", Value: r.End}}}}
}

// OfTenant matches a tenant's versions that meet the conditions, through an index that begins with the tenant.
func OfTenant(tenant string, conditions ...bson.E) bson.D {
	return slices.Concat(EveryID(tenant).Filter(), bson.D{{Key: "tenant", Value: tenant}}, conditions)
}

// WithID matches one document, for a mongodb.Batch.
func WithID(key string) bson.Raw {
	return bsoncore.BuildDocument(nil, bsoncore.AppendStringElement(nil, "_id", key))
}

package teststack_test

import (
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func TestEachTestHasItsOwnDatabaseUntilItEnds(t *testing.T) {
	client, err := mongo.Connect(options.Client().ApplyURI(teststack.MongoURI(t)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Disconnect(t.Context()) }()
	var orders *mongo.Collection
	t.Run("writer", func(t *testing.T) {
		uri, err := connstring.Parse(teststack.MongoURI(t))
		if err != nil {
			t.Fatal(err)
		}
		orders = client.Database(uri.Database).Collection("orders")
		if _, err := orders.InsertOne(t.Context(), bson.M{}); err != nil {
			t.Fatal(err)
		}
	})
	if left, err := orders.CountDocuments(t.Context(), bson.M{}); err != nil || left != 0 {
		t.Fatalf("%d documents outlived their test (%v)", left, err)
	}
}

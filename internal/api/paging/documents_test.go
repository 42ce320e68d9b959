package paging_test

import (
	"context"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/api/paging"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// For a moment a new primary has the last writes without knowing that they are committed. A fail point makes
// that moment last.
func TestAPageFromANewPrimaryHasEveryAcknowledgedDocument(t *testing.T) {
	ctx, set := t.Context(), teststack.ReplicaSet(t)
	db := must(mongodb.Connect(ctx, set.URI+"&serverSelectionTimeoutMS=60000"))
	defer func() { _ = db.Client().Disconnect(ctx) }()
	notes := db.Collection("notes")
	must(notes.InsertOne(ctx, bson.M{"_id": "a"}))
	for _, member := range set.Members {
		teststack.Eventually(t, "every member knows that the first note is committed", func() bool {
			find := bson.D{{Key: "find", Value: "notes"}, {Key: "readConcern", Value: bson.M{"level": "majority"}}}
			reply := must(member.Command(ctx, db.Name(), find))
			return !reply.Lookup("cursor", "firstBatch", "0").IsZero()
		})
	}
	old := must(set.Primary(ctx))
	resumeSnapshots := teststack.HoldBackSnapshots(t, set, old)
	must(notes.InsertOne(ctx, bson.M{"_id": "b"}))
	old.Kill()
	elected := must(set.Primary(ctx))

	read := make(chan struct{}, 1)
	go func() {
		defer func() { read <- struct{}{} }()
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		page, err := paging.Newest(ctx, &paging.Walk[string, string]{Limit: 10, Count: true}, notes, bson.M{}, bson.Raw.String)
		if err != nil || len(page.Items) != 2 || *page.Page.TotalCount != 2 {
			t.Errorf("got %+v, %v", page, err)
		}
	}()
	teststack.Eventually(t, "the read to be answered, or held back by the new primary", func() bool {
		held := bson.D{{Key: "currentOp", Value: 1}, {Key: "command.readConcern.level", Value: "linearizable"}}
		return len(read) > 0 || !must(elected.Command(ctx, "admin", held)).Lookup("inprog", "0").IsZero()
	})
	resumeSnapshots()
	must(db.Collection("other").InsertOne(ctx, bson.M{}))
	<-read
}

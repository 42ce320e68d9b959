package jobs

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/base/ids"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestOnlyOldFilesOfUnknownExportsAreRemoved(t *testing.T) {
	ctx, store := t.Context(), openStore(t)
	bucket := must(objectstore.Open(ctx, teststack.Bucket(t)))
	begun := func(daysAgo int) string { return ids.At(idPrefix, time.Now().AddDate(0, 0, -daysAgo), 0) }
	known := begun(30)
	must(store.jobs.InsertOne(ctx, bson.M{"_id": known}))
	kept := []string{
		"exports/shop/archive/manifest.json", "exports/shop/" + known + "/manifest.json",
		"exports/shop/" + begun(13) + "/manifest.json", "mine/shop/" + begun(30) + "/manifest.json",
	}
	for _, key := range append([]string{"exports/shop/" + begun(15) + "/manifest.json"}, kept...) {
		must(bucket.PutObject(ctx, key, objectstore.Upload{Body: strings.NewReader("x"), Size: 1}))
	}
	if err := store.RemoveOrphans(ctx, bucket, time.Now().AddDate(0, 0, -14)); err != nil {
		t.Fatal(err)
	}
	if got := must(bucket.List(ctx, "")); !slices.Equal(got, kept) {
		t.Errorf("got %q, want %q", got, kept)
	}
}

package apikeys

import (
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func TestOneRenewalServesEveryKeyInUseAndDropsThoseThatEnded(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := mongodb.Connect(ctx, teststack.MongoURI(t))
	must(err)
	defer func() { _ = db.Client().Disconnect(ctx) }()
	store, secrets := New(db), map[string]string{}
	for _, tenant := range []string{"caller", "other", "revoked", "removed"} {
		secrets[tenant], err = store.Create(ctx, tenant)
		must(err)
		_, err = store.Authenticate(ctx, Hash(secrets[tenant]))
		must(err)
	}
	must(store.Revoke(ctx, secrets["revoked"]))
	_, err = store.keys.DeleteOne(ctx, bson.M{"tenant": "removed"})
	must(err)
	expired := time.Now()
	for _, secret := range secrets {
		store.use(Hash(secret)).until = expired
	}

	if key, err := store.Authenticate(ctx, Hash(secrets["caller"])); err != nil || key.Tenant != "caller" {
		t.Fatalf("%+v, %v", key, err)
	}
	if other := store.use(Hash(secrets["other"])); other.Tenant != "other" || !other.until.After(expired) {
		t.Errorf("the other key stands as %+v", other)
	}
	for _, tenant := range []string{"revoked", "removed"} {
		if _, err := store.Authenticate(ctx, Hash(secrets[tenant])); !contract.HasCode(err, contract.CodeUnauthenticated) {
			t.Errorf("the %s key: %v", tenant, err)
		}
	}
}

package keyring

import (
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { teststack.Main(m) }

func TestTokensAndSealedValuesOutliveARotationOfTheSecret(t *testing.T) {
	db, err := mongodb.Connect(t.Context(), teststack.MongoURI(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Client().Disconnect(t.Context()) }()
	old, fresh := strings.Repeat("o", 32), strings.Repeat("n", 32)
	first, err := Open(t.Context(), db, old, "")
	if err != nil {
		t.Fatal(err)
	}
	token, sealed := first.Sign("list", []byte("place")), first.Seal("owner", []byte("secret"))
	refused := func(secret, why string) {
		t.Helper()
		if _, err := Open(t.Context(), db, secret, ""); err == nil || !strings.Contains(err.Error(), why) {
			t.Fatalf("got %v, want an error about %s", err, why)
		}
	}
	refused(fresh, "ORDERFEED_PREVIOUS_SECRET")

	for _, secrets := range [][2]string{{fresh, old}, {fresh, ""}} {
		keys, err := Open(t.Context(), db, secrets[0], secrets[1])
		if err != nil {
			t.Fatal(err)
		}
		payload, ok := keys.Verify("list", token)
		plain, err := keys.Unseal("owner", sealed)
		if !ok || err != nil || string(payload) != "place" || string(plain) != "secret" || keys.ServerID != first.ServerID {
			t.Fatalf("got %q and %q, %v", payload, plain, err)
		}
		if _, err := keys.Unseal("another", sealed); err == nil {
			t.Fatal("a sealed value opened for another owner")
		}
	}
	refused(old, "ORDERFEED_PREVIOUS_SECRET")

	if _, err := db.Collection("server").UpdateByID(t.Context(), "identity", bson.M{"$inc": bson.M{"formatVersion": 1}}); err != nil {
		t.Fatal(err)
	}
	refused(fresh, "format 3")
}

func FuzzVerify(f *testing.F) {
	keys := &Keyring{signing: []byte("key")}
	f.Add(keys.Sign("shop/orders", []byte("{}")), []byte("{}"))
	f.Fuzz(func(t *testing.T, token string, payload []byte) {
		if _, ok := keys.Verify("other/orders", token); ok {
			t.Fatalf("%q was taken without having been signed", token)
		}
		if got, ok := keys.Verify("shop/orders", keys.Sign("shop/orders", payload)); !ok || string(got) != string(payload) {
			t.Fatalf("%q came back as %q", payload, got)
		}
	})
}

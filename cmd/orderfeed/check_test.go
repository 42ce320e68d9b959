package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// operatorShell starts a server, and returns a shell that reaches it and its database.
func operatorShell(t *testing.T) (shell, *apptest.Caller) {
	sh, api := connected(t)
	return sh.with("ORDERFEED_MONGO_URI=" + api.Config.MongoURI), api
}

func checkReport(t *testing.T, sh shell, status int, args ...string) checkResult {
	t.Helper()
	checked := sh.start(append([]string{"check", "--tenant", "shop"}, args...)...).exits(status)
	return parseLines[checkResult](t, checked.stdout.String())[0]
}

func setStored(t *testing.T, api *apptest.Caller, collection, key string, fields bson.M) {
	t.Helper()
	err := api.DB().Collection(collection).FindOneAndUpdate(t.Context(), bson.M{"_id": key}, bson.M{"$set": fields}).Err()
	apptest.Must(t, err)
}

func TestAnOrderChangedFromOutsideIsNamedEverywhereUntilItIsRepaired(t *testing.T) {
	sh, api := operatorShell(t)
	id := api.Seed(30)[7]
	api.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"x"}`).Want(http.StatusOK)
	other := api.Caller("other")
	other.Create()
	before, untouched := api.Head(), other.Head()
	sh.run("sync", "sqlite:old.db")
	equal(t, "the content digest", checkReport(t, sh, 0).Stored.ContentDigest, before.ContentDigest)

	setStored(t, api, "orders", "shop/"+id, bson.M{"total": "999.00"})
	if found := checkReport(t, sh, exitFailed); !slices.Equal(found.Changed.First, []string{id}) || found.Repaired {
		t.Fatalf("the check found %+v", found)
	}
	sh.start("export", "--out", "files").exits(exitFailed, id)
	sh.start("sync", "sqlite:new.db", "--verify").exits(exitFailed, id)
	for _, refused := range []*apptest.Reply{
		api.Get("/v1/orders?consistency=snapshot"),
		api.Get("/v1/changes?start=oldest&cursor=" + cursorBefore(api, before)),
		api.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"y"}`),
	} {
		if message := refused.WantError(contract.CodeDigestMismatch).Message; !strings.Contains(message, id) {
			t.Errorf("the order is not named in: %s", message)
		}
	}

	sh.run("check", "--repair")
	sh.run("check")
	equal(t, "a sound tenant's head", other.Head(), untouched)
	api.Get("/v1/changes?cursor=" + before.FeedCursor).WantError(contract.CodeCursorExpired)
	if after := api.Head(); after.State != before.State || after.ContentDigest == before.ContentDigest {
		t.Errorf("the head went from %+v to %+v", before, after)
	}
	sh.run("sync", "sqlite:old.db", "--verify")
	sh.run("export", "--out", "repaired")
	if versions := apptest.Decode[contract.Page[contract.Order]](api.Get("/v1/orders/" + id + "/versions")); len(versions.Items) != 2 {
		t.Errorf("the order has the versions %+v", versions.Items)
	}
}

func TestARepairMakesLookupsFindWhatIsStored(t *testing.T) {
	sh, api := operatorShell(t)
	edited, unlisted := api.Create(`"email":"old@example.com"`).ID, api.Create(`"email":"kept@example.com"`).ID
	setStored(t, api, "orders", "shop/"+edited, bson.M{"email": "New@example.com"})
	setStored(t, api, "orders", "shop/"+unlisted, bson.M{codec.LookupField: bson.A{}})
	equal(t, "changed orders", checkReport(t, sh, exitFailed).Changed.Count, 2)

	sh.run("check", "--repair")
	sh.run("check")
	for email, want := range map[string]int{"old@example.com": 0, "new@example.com": 1, "kept@example.com": 1} {
		found := apptest.Decode[contract.Page[contract.Order]](api.Get("/v1/orders?email=" + email).Want(http.StatusOK))
		equal(t, email, len(found.Items), want)
	}
}

// cursorBefore is the position before the last event. The feed gives all events before a damaged one.
func cursorBefore(api *apptest.Caller, head contract.HeadState) string {
	page := api.Get(fmt.Sprint("/v1/changes?limit=", head.Sequence)).Want(http.StatusOK)
	return *apptest.Decode[contract.Page[contract.Event]](page).Page.NextCursor
}

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		damage func(t *testing.T, api *apptest.Caller, key string)
		fault  string
		repair int
	}{
		"a deleted order": {fault: "It has 2 orders", damage: func(t *testing.T, api *apptest.Caller, key string) {
			apptest.Must(t, api.DB().Collection("orders").FindOneAndDelete(t.Context(), bson.M{"_id": key}).Err())
		}},
		"a lost event": {fault: "has 3 versions where 4", damage: func(t *testing.T, api *apptest.Caller, _ string) {
			apptest.Must(t, api.DB().Collection("order_history").FindOneAndDelete(t.Context(), bson.M{}).Err())
		}},
		"an earlier version": {fault: "changed from outside: 1", damage: func(t *testing.T, api *apptest.Caller, key string) {
			setStored(t, api, "order_history", codec.HistoryKey(key, 1), bson.M{"status": "CANCELLED"})
		}},
		"the head's sum": {fault: "content digest", damage: func(t *testing.T, api *apptest.Caller, _ string) {
			setStored(t, api, "order_heads", "shop", bson.M{"content": int64(1)})
		}},
		"an unreadable head": {fault: "head document", damage: func(t *testing.T, api *apptest.Caller, _ string) {
			setStored(t, api, "order_heads", "shop", bson.M{"seq": "four"})
		}},
		"no order any more": {
			fault: "changed from outside: 1", repair: exitFailed,
			damage: func(t *testing.T, api *apptest.Caller, key string) {
				setStored(t, api, "orders", key, bson.M{"total": 1.5})
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh, api := operatorShell(t)
			id := api.Seed(3)[0]
			api.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"x"}`).Want(http.StatusOK)
			c.damage(t, api, "shop/"+id)
			if faults := strings.Join(checkReport(t, sh, exitFailed).Faults, " "); !strings.Contains(faults, c.fault) {
				t.Errorf("the faults are: %s", faults)
			}
			checkReport(t, sh, c.repair, "--repair")
			api.Create()
			checkReport(t, sh, c.repair)
		})
	}
}

// A dump without --oplog reads each collection at another moment.
func TestRepairMendsABackupThatDoesNotShowOneMoment(t *testing.T) {
	t.Parallel()
	for _, early := range [][]string{{"order_heads"}, {"orders"}, {"order_history"}, {"order_heads", "orders"}} {
		t.Run(strings.Join(early, " and "), func(t *testing.T) {
			sh, api := operatorShell(t)
			ids := api.Seed(6)
			edit := func(id, note string) *apptest.Reply {
				return api.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"`+note+`"}`)
			}
			edit(ids[0], "before").Want(http.StatusOK)
			restore := api.BackUp(early...)
			edit(ids[0], "during").Want(http.StatusOK)
			edit(ids[1], "during").Want(http.StatusOK)
			api.Do(http.MethodDelete, "/v1/orders/"+ids[2], "").Want(http.StatusNoContent)
			api.Seed(4)
			restore()
			api.Seed(5)

			checkReport(t, sh, exitFailed)
			checkReport(t, sh, 0, "--repair")
			for _, id := range ids[:2] {
				edit(id, "after").Want(http.StatusOK)
			}
			checkReport(t, sh, 0)
			sh.run("sync", "sqlite:orders.db", "--verify")
			var walked int64
			for cursor := new(""); cursor != nil; walked++ {
				reply := api.Get("/v1/orders?sort=updatedAt&limit=1&cursor=" + *cursor)
				cursor = apptest.Decode[contract.Page[contract.Order]](reply).Page.NextCursor
			}
			equal(t, "the orders of a walk by updatedAt", walked, api.Head().Count)
		})
	}
}

func TestCheckNamesAnUnknownTenant(t *testing.T) {
	sh, _ := operatorShell(t)
	sh.start("check", "--tenant", "nobody").exits(exitFailed, `no tenant "nobody"`)
}

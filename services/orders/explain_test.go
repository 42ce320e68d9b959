package orders_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// explained runs a request, and has MongoDB explain each query on orders that the server made for it.
func explained(t *testing.T, c *apptest.Caller, request func()) (keys, documents int, plans string) {
	t.Helper()
	db, ctx := c.DB(), t.Context()
	apptest.Must(t, db.Collection("system.profile").Drop(ctx))
	apptest.Must(t, db.RunCommand(ctx, bson.M{"profile": 2}).Err())
	request()
	apptest.Must(t, db.RunCommand(ctx, bson.M{"profile": 0}).Err())

	var profile struct {
		Cursor struct {
			FirstBatch []struct{ Command bson.Raw } `bson:"firstBatch"`
		}
	}
	// The relay reads by sequence, and is not part of the request.
	filter := bson.M{"$or": []bson.M{
		{"command.find": bson.M{"$in": bson.A{"orders", "order_history"}}, "command.sort": bson.M{"$ne": bson.M{"seq": 1}}},
		{"command.aggregate": "order_history"},
	}}
	apptest.Must(t, db.RunCommand(ctx, bson.D{{Key: "find", Value: "system.profile"}, {Key: "filter", Value: filter}}).Decode(&profile))
	if len(profile.Cursor.FirstBatch) == 0 {
		t.Fatal("the request made no query")
	}
	for _, entry := range profile.Cursor.FirstBatch {
		var query bson.D
		for _, field := range []string{"find", "aggregate", "pipeline", "cursor", "filter", "sort", "hint", "limit"} {
			if value, err := entry.Command.LookupErr(field); err == nil {
				query = append(query, bson.E{Key: field, Value: value})
			}
		}
		explain, err := db.RunCommand(ctx, bson.D{{Key: "explain", Value: query}, {Key: "verbosity", Value: "executionStats"}}).Raw()
		apptest.Must(t, err)
		keys += int(explain.Lookup("executionStats", "totalKeysExamined").AsInt64())
		documents += int(explain.Lookup("executionStats", "totalDocsExamined").AsInt64())
		plans += explain.Lookup("queryPlanner", "winningPlan").String()
	}
	return keys, documents, plans
}

func TestAPageExaminesAboutItsLimitAtAnyDepthAmongTombstones(t *testing.T) {
	t.Parallel()
	const limit = 20
	c := apptest.Start(t)
	var doomed, kept []string
	const wanted = `"status":"PAID","customerId":"c","email":"C@example.com","payments":[{"amount":"5.10","reference":"r"}]`
	for range 2 {
		doomed = append(doomed, createBatch(c, 200, wanted)...)
		createBatch(c, 400, `"customerId":"other","email":"other@example.com"`)
		kept = append(kept, createBatch(c, 150, wanted)...)
	}
	var deleters sync.WaitGroup
	for _, id := range doomed {
		deleters.Go(func() { c.Do("DELETE", "/v1/orders/"+id, "") })
	}
	deleters.Wait()
	c.Caller("another").Seed(300)

	for _, query := range []string{
		"", "sort=-createdAt", "status=PAID", "status=PAID,PENDING&sort=-createdAt", "customerId=c", "customerId=c&sort=-createdAt",
		"email=c@example.com", "email=c@example.com&sort=-createdAt", "reference=r", "reference=r&sort=-createdAt",
		"sort=updatedAt", "sort=-updatedAt", "updatedSince=2020-01-01", "includeDeleted=true",
	} {
		// Live orders and tombstones are read apart, each up to the limit.
		allowed := limit + 5
		if strings.Contains(query, "updatedSince") || strings.Contains(query, "includeDeleted") {
			allowed *= 2
		}
		pages, _ := walk(t, c, "fields=status&"+query, 70)
		for _, cursor := range []string{
			"", *pages[1].Page.NextCursor, *pages[len(pages)-2].Page.NextCursor, *pages[len(pages)-1].Page.PrevCursor,
		} {
			keys, documents, plans := explained(t, c, func() { list(c, query+"&limit=20&cursor="+cursor) })
			if keys > allowed || documents > allowed || strings.Contains(plans, `"SORT"`) {
				t.Errorf("%s examined %d keys and %d documents: %s", query, keys, documents, plans)
			}
		}
	}
	c.Create(`"email":"one@example.com","payments":[{"amount":"5.10","reference":"one"}]`)
	c.Create(`"email":"c@example.com","payments":[{"amount":"5.10","reference":"two"}]`)
	for _, query := range []string{
		"email=ONE@example.com&sort=-updatedAt", "reference=one&status=PAID&fromDate=2020-01-01", "reference=one&customerId=c",
		"email=c@example.com&reference=two", "email=one@example.com&reference=r",
	} {
		if keys, documents, plans := explained(t, c, func() { list(c, query) }); keys > 4 || documents > 2 {
			t.Errorf("%s examined %d keys and %d documents: %s", query, keys, documents, plans)
		}
	}
	if _, documents, plans := explained(t, c, func() { list(c, "ids="+kept[0]+","+kept[299]) }); documents > 8 {
		t.Errorf("two ids examined %d documents: %s", documents, plans)
	}
}

func TestASnapshotsPageDoesNotPassOverEveryChangeSince(t *testing.T) {
	t.Parallel()
	const limit, changes = 20, 400
	c := apptest.Start(t)
	ids := createBatch(c, changes+100, `"status":"PAID"`)
	queries := map[string]string{}
	for _, query := range []string{"consistency=snapshot&limit=20", "consistency=snapshot&limit=20&status=PAID"} {
		queries[query] = *list(c, query).Page.NextCursor
	}
	var writers sync.WaitGroup
	for _, id := range ids[100:] {
		writers.Go(func() { c.Do("PATCH", "/v1/orders/"+id, `{"note":"later"}`) })
	}
	writers.Wait()

	for query, cursor := range queries {
		// On a busy machine MongoDB may give the first way up, so the page is read until it has not.
		teststack.Eventually(t, query+" to examine about its limit", func() bool {
			keys, documents, _ := explained(t, c, func() { list(c, query+"&cursor="+cursor) })
			return max(keys, documents) <= 3*limit
		})
	}
}

func TestAPageOfVersionsDoesNotPassOverAllOfThem(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + createBatch(c, 1, `"status":"PAID"`)[0]
	var writers sync.WaitGroup
	for i := range 60 {
		writers.Go(func() { c.Do("PATCH", path, fmt.Sprintf(`{"note":"%d"}`, i)) })
	}
	writers.Wait()
	if _, documents, plans := explained(t, c, func() { c.Do("GET", path+"/versions?limit=5", "") }); documents > 10 {
		t.Errorf("five versions examined %d documents: %s", documents, plans)
	}
}

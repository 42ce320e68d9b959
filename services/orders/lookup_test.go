package orders_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestOrdersAreFoundByEmailAndByEachKindOfReference(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	const entries = `"payments":[{"amount":"5.10","reference":"ch_1"}],"shipments":[{"trackingNumber":"0034"}],` +
		`"refunds":[{"amount":"1.00","reference":"re_1"}]`
	first, second := c.Create(`"email":"Zoë+shop@example.com"`, entries).ID, c.Create(`"email":"zoë+shop@EXAMPLE.com"`).ID
	c.Create(`"email":"zoe+shop@example.com"`)
	c.Caller("another").Create(`"email":"zoë+shop@example.com"`, entries)
	byEmail := "email=" + url.QueryEscape("ZOË+SHOP@example.com")
	finds := func(query string, want ...string) {
		t.Helper()
		pages, orders := walk(t, c, "count=true&"+query, 1)
		if !slices.Equal(idsOf(orders), want) || *pages[0].Page.TotalCount != int64(len(want)) {
			t.Errorf("%s counts %d and finds %v, want %v", query, *pages[0].Page.TotalCount, idsOf(orders), want)
		}
	}
	finds(byEmail, first, second)
	finds(byEmail+"&reference=0034", first)
	finds("reference=ch_1", first)
	finds("reference=re_1", first)
	finds("reference=CH_1")
	finds("reference=34")

	snapshot := *list(c, byEmail+"&consistency=snapshot&limit=1").Page.NextCursor
	c.Do("PATCH", "/v1/orders/"+second, `{"email":"new@example.com"}`).Want(200)
	finds(byEmail, first)
	finds("email=new@example.com", second)
	sameList := "consistency=snapshot&email=" + url.QueryEscape("zoë+shop@example.com")
	if got := idsOf(list(c, sameList+"&cursor="+snapshot).Items); !slices.Equal(got, []string{second}) {
		t.Errorf("the snapshot goes on with %v", got)
	}
	c.Get("/v1/orders?consistency=snapshot&email=new@example.com&cursor=" + snapshot).WantError(contract.CodeInvalidCursor)

	c.Do("DELETE", "/v1/orders/"+second, "").Want(204)
	finds("email=new@example.com")
	finds("email=new@example.com&updatedSince=2020-01-01", second)
	for _, faulty := range []string{"email=", "reference=", "email=" + strings.Repeat("a", 256)} {
		c.Get("/v1/orders?" + faulty).WantError(contract.CodeInvalidParameter)
	}
}

func TestVersionsShowTheirActionAndActorOnRequest(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	path := "/v1/orders/" + c.Create().ID
	named, err := apikeys.New(c.DB()).CreateWith(t.Context(), apikeys.Options{Tenant: c.Tenant, Name: `The "front" desk`})
	apptest.Must(t, err)
	colleague := apptest.Caller{Tenant: c.Tenant, Key: named}.At(c.Server)
	approved := colleague.Do("POST", path+"/approval", "").Want(200).Body
	c.Do("DELETE", path, "").Want(204)
	keys, err := apikeys.New(c.DB()).List(t.Context(), c.Tenant)
	apptest.Must(t, err)
	versions := func(query string) contract.Page[json.RawMessage] {
		return apptest.Decode[contract.Page[json.RawMessage]](c.Get(path + "/versions?" + query).Want(200))
	}

	members := strings.TrimSuffix(string(approved), "}")
	both := fmt.Sprintf(`%s,"action":"approval","actor":%q}`, members, keys[1].ID)
	for query, want := range map[string]string{
		"":                     string(approved),
		"include=action":       members + `,"action":"approval"}`,
		"include=actor,action": both,
		"include=actorName":    members + `,"actorName":"The \"front\" desk"}`,
	} {
		if got := string(versions(query).Items[1]); got != want {
			t.Errorf("with %q the version is\n%s, want\n%s", query, got, want)
		}
	}
	rest := versions("cursor=" + *versions("include=action,actor&limit=1").Page.NextCursor).Items
	if string(rest[0]) != both || !strings.HasSuffix(string(rest[1]), fmt.Sprintf(`"action":"delete","actor":%q}`, keys[0].ID)) {
		t.Errorf("the cursor alone gives %s", rest)
	}
	c.Get(path + "/versions?include=name").WantError(contract.CodeInvalidParameter)
}

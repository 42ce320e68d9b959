package orders_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/testkit/apitest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestEveryRouteIsDescribedAndNeedsItsKeyAndScopes(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for _, route := range c.Routes {
		if !strings.HasPrefix(route.Path, "/v1/") {
			continue
		}
		if !apitest.Documented(route.Method, route.Path) {
			t.Errorf("%s %s is not in openapi.yaml", route.Method, route.Path)
		}
		path := strings.NewReplacer("{", "", "}", "").Replace(route.Path)
		c.Do(route.Method, path, "", "Authorization", "").WantError(contract.CodeUnauthenticated)
		c.Do(route.Method, path, "", "Authorization", "Bearer "+c.Key+"x").WantError(contract.CodeUnauthenticated)
		if len(route.Scopes) == 0 && route.Path != "/v1/me" {
			t.Errorf("%s %s needs no scope", route.Method, route.Path)
		}
		for _, missing := range route.Scopes {
			others := slices.DeleteFunc(slices.Clone(contract.Scopes), func(scope contract.Scope) bool { return scope == missing })
			c.Caller(c.Tenant, others...).Do(route.Method, path, "").WantError(contract.CodeForbidden)
		}
	}
	c.Get("/v1/nothing").WantError(contract.CodeNotFound)
	refused := c.Do("DELETE", "/v1/orders", "")
	if refused.WantError(contract.CodeMethodNotAllowed).TraceID == "" || refused.Header.Get("Allow") != "GET, POST" {
		t.Errorf("got %v", refused.Header)
	}
}

func TestAnotherTenantSeesNothingOnAnyRoute(t *testing.T) {
	t.Parallel()
	owner := apptest.NewDeployment(t).Serve("orders").Caller("shop")
	secret, gone := owner.Create(`"customerId":"c","externalId":"E"`), owner.Create()
	owner.Do("DELETE", "/v1/orders/"+gone.ID, "").Want(204)
	before := owner.Head()
	// Names next to the owner's in the order of keys.
	for _, tenant := range []string{"sho", "shop-", "shop0"} {
		stranger := owner.Caller(tenant)
		for _, route := range owner.Routes {
			path := strings.NewReplacer("{id}", secret.ID, "{customerId}", "c").Replace(route.Path)
			if strings.Contains(route.Path, "{id}") {
				stranger.Do(route.Method, path, "").WantError(contract.CodeNotFound)
			} else if route.Method == "GET" && strings.HasPrefix(path, "/v1/") {
				body := string(stranger.Get(path).Want(200).Body)
				if strings.Contains(body, "ord_") || strings.Contains(body, before.Digest.String()) {
					t.Errorf("%s showed %s", path, body)
				}
			}
		}
		for _, query := range []string{
			"ids=" + secret.ID, "externalId=E", "status=PENDING", "includeDeleted=true", "updatedSince=2000-01-01",
		} {
			if got := list(stranger, query+"&count=true"); len(got.Items) != 0 || *got.Page.TotalCount != 0 {
				t.Errorf("%s showed %+v", query, got)
			}
		}
	}
	if owner.Head() != before {
		t.Fatal("a stranger changed the owner's orders")
	}
}

func TestAKeyIsStoredHashedAndStopsWhenRevoked(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	me := apptest.Decode[contract.Me](c.Get("/v1/me").Want(200))
	if me.Tenant != c.Tenant || !slices.Equal(me.Scopes, contract.Scopes) || me.ServerID == "" {
		t.Fatalf("me is %+v", me)
	}
	stored, err := c.DB().Collection("api_keys").FindOne(t.Context(), bson.M{}).Raw()
	if err != nil || strings.Contains(stored.String(), c.Key[10:]) {
		t.Fatalf("stored %s, error %v", stored, err)
	}
	apptest.Must(t, apikeys.New(c.DB()).Revoke(t.Context(), c.Key))
	teststack.Eventually(t, "the key is refused", func() bool { return c.Get("/v1/me").Status == 401 })
}

func TestTheRateLimitHoldsOneTenantAndSaysWhenToRetry(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.RateLimit = 2
	c := d.Serve("orders").Caller("shop")
	var reply *apptest.Reply
	teststack.Eventually(t, "the limit is hit", func() bool {
		reply = c.Get("/v1/me")
		return reply.Status != 200
	})
	reply.WantError(contract.CodeRateLimited)
	for name, want := range map[string]string{
		"Retry-After": "1", "X-RateLimit-Limit": "2", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1",
	} {
		if got := reply.Header.Get(name); got != want {
			t.Errorf("%s is %q", name, got)
		}
	}
	c.Caller("another").Get("/v1/me").Want(200)
}

func TestPagesAreCompressedForThoseWhoAsk(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Seed(50)
	plain, packed := c.Get("/v1/orders", "Accept-Encoding", "identity"), c.Get("/v1/orders", "Accept-Encoding", "gzip")
	if plain.Header.Get("Content-Encoding") != "" || packed.Header.Get("Content-Encoding") != "gzip" ||
		len(packed.Body) > len(plain.Body)/3 {
		t.Fatalf("%d bytes with %v, and %d with %v", len(plain.Body), plain.Header, len(packed.Body), packed.Header)
	}
}

func TestAStreamIsServedOnlyToThoseWhoPreferIt(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	for accept, want := range map[string]string{
		"application/json, text/event-stream;q=0.1": "application/json", "*/*, application/x-ndjson": contract.MediaNDJSON,
	} {
		if got := c.Get("/v1/changes?until="+c.Head().FeedCursor, "Accept", accept).Want(200).Header.Get("Content-Type"); got != want {
			t.Errorf("%s gave %s", accept, got)
		}
	}
}

func TestAKeyThatCannotReadGetsNoOrderInTheAnswerToAChange(t *testing.T) {
	t.Parallel()
	reader := apptest.Start(t)
	writer := reader.Caller(reader.Tenant, contract.ScopeOrdersWrite)
	id := reader.Create(`"note":"private"`).ID
	path := "/v1/orders/" + id
	reader.Do(http.MethodPatch, path, `{"customerId":"7"}`, contract.HeaderIdempotencyKey, "k").Want(http.StatusOK)
	for version, reply := range map[int][]*apptest.Reply{
		2: {
			writer.Do(http.MethodPatch, path, `{"customerId":"7"}`, contract.HeaderIdempotencyKey, "k"),
			writer.Do(http.MethodPatch, path, `{}`),
		},
		3: {writer.Do(http.MethodPut, path, apptest.OrderJSON())},
		4: {writer.Do(http.MethodPost, path+"/payment", "")},
	} {
		for _, got := range reply {
			if want := fmt.Sprintf(`{"id":%q,"version":%d}`, id, version); string(got.Want(http.StatusOK).Body) != want {
				t.Errorf("got %s, want %s", got.Body, want)
			}
		}
	}
}

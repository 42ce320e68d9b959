package export_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestABadRequestNamesEveryFaultyFieldAndStartsNothing(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve(app.All).Caller("shop")
	early := c.Head().FeedCursor
	c.Create()
	late, foreign := c.Head().FeedCursor, c.Caller("other").Head().FeedCursor
	refuses := func(code contract.Code, body, fields string) {
		t.Helper()
		var got []string
		for _, detail := range c.Do(http.MethodPost, "/v1/exports", body).WantError(code).Details {
			got = append(got, detail.Field)
		}
		if strings.Join(got, " ") != fields {
			t.Errorf("%s: got %v, want %s", body, got, fields)
		}
	}
	for body, fields := range map[string]string{
		`{"format":"xml","compression":"lz4","fromat":1}`:               "format compression fromat",
		`{"filter":{"status":["PAID","LOST"],"fromDate":"soon","x":1}}`: "filter.status[1] filter.fromDate filter.x",
		`{"filter":{"status":[],"customerId":"","toDate":""}}`:          "filter.status filter.customerId filter.toDate",
		`{"filter":{"fromDate":"2027-02-01","toDate":"2027-01-01"}}`:    "filter.toDate",
		`{"fields":["totl"],"timeoutSeconds":0,"escapeFormulas":"no"}`:  "fields[0] timeoutSeconds escapeFormulas",
		`{"since":"","asOf":""}`:                                        "since asOf",
		`{"asOf":null}`:                                                 "asOf",
		`{"filter":{"customerId":null}}`:                                "filter.customerId",
		`{"since":null}`:                                                "since",
		`{"callbackUrl":"not a URL"}`:                                   "callbackUrl",
		fmt.Sprintf(`{"since":%q,"filter":{"status":"PAID"}}`, early):   "since",
		fmt.Sprintf(`{"since":%q,"asOf":%q}`, late, early):              "since",
	} {
		refuses(contract.CodeValidationFailed, body, fields)
	}
	refuses(contract.CodeInvalidCursor, fmt.Sprintf(`{"since":"yesterday","asOf":%q}`, foreign), "since asOf")
	refuses(contract.CodeMalformedRequest, `{"format":`, "")

	_, err := c.DB().Collection("order_heads").UpdateByID(t.Context(), "shop", bson.M{"$set": bson.M{"floor.seq": 1}})
	apptest.Must(t, err)
	refuses(contract.CodeCursorExpired, fmt.Sprintf(`{"since":%q}`, early), "")
	refuses(contract.CodeCursorExpired, fmt.Sprintf(`{"asOf":%q}`, early), "")
	left := count(t, c.Deployment, "exports", bson.M{}) + count(t, c.Deployment, "order_pins", bson.M{"tenant": "shop"})
	if left != 0 {
		t.Errorf("%d jobs and pins were made", left)
	}
}

func TestALoopbackCallbackIsRefusedUnlessItsRangeIsAllowed(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.WebhookAllowCIDRs = nil
	server := d.Serve("export")
	failure := server.Caller("shop").Do(http.MethodPost, "/v1/exports",
		`{"callbackUrl":"`+server.URL+`"}`).WantError(contract.CodeValidationFailed)
	if failure.Details[0].Field != "callbackUrl" {
		t.Errorf("got %+v", failure)
	}
}

func TestACallbacksSecretsAreInNoAnswerNoFileAndNoRecord(t *testing.T) {
	t.Parallel()
	server := apptest.NewDeployment(t).Serve("export")
	c := server.Caller("shop")
	callback := strings.Replace(server.URL, "//", "//user:hunter2@", 1) + "/hunter2-Qx7Lp9Zr4?hunter2"
	accepted := c.Do(http.MethodPost, "/v1/exports", `{"callbackUrl":"`+callback+`"}`).Want(http.StatusAccepted)
	export, err := c.SDK.WaitExport(t.Context(), apptest.Decode[contract.Export](accepted).ID)
	apptest.Must(t, err)
	response, err := http.Get(*export.ManifestURL)
	apptest.Must(t, err)
	defer response.Body.Close()
	manifest, err := io.ReadAll(response.Body)
	apptest.Must(t, err)
	notice, err := c.DB().Collection("outbox").FindOne(t.Context(), bson.M{}).Raw()
	apptest.Must(t, err)
	for _, shown := range [][]byte{accepted.Body, c.Get("/v1/exports").Body, manifest, notice} {
		if !strings.Contains(string(shown), export.ID) || strings.Contains(string(shown), "hunter2") {
			t.Errorf("got %s", shown)
		}
	}
}

func TestAnotherTenantSeesNothingAndEveryRouteNeedsBothScopes(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Serve("orders").Caller("shop").Seed(3)
	server := d.Serve("export")
	c, other := server.Caller("shop"), server.Caller("other")
	id := run(t, c, "").ID
	for _, route := range server.Routes {
		if !strings.HasPrefix(route.Path, "/v1/exports") {
			continue
		}
		path := strings.Replace(route.Path, "{id}", id, 1)
		if path != route.Path {
			other.Do(route.Method, path, "").WantError(contract.CodeNotFound)
		}
		server.Caller("shop", contract.ScopeExports).Do(route.Method, path, "").WantError(contract.CodeForbidden)
		server.Caller("shop", contract.ScopeOrdersRead).Do(route.Method, path, "").WantError(contract.CodeForbidden)
	}
	if page := apptest.Decode[contract.Page[contract.Export]](other.Get("/v1/exports")); len(page.Items) != 0 {
		t.Errorf("the other tenant lists %+v", page.Items)
	}
	wantOrders(t, run(t, other, ""), nil)
}

func TestTheListPagesNewestFirstAndFiltersByStatus(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, _ := gatedShop(t, d)
	ids := []string{start(c, "").ID, start(c, "").ID, start(c, "").ID}
	cancel(c, ids[1]).Want(http.StatusOK)
	for query, want := range map[string][]string{"": {ids[2], ids[1], ids[0]}, "&status=running": {ids[2], ids[0]},
		"&status=FAILED": nil} {
		var got []string
		for cursor := new(""); cursor != nil; {
			page := apptest.Decode[contract.Page[contract.Export]](
				c.Get("/v1/exports?limit=2&cursor=" + *cursor + query).Want(http.StatusOK))
			for _, export := range page.Items {
				got = append(got, export.ID)
			}
			cursor = page.Page.NextCursor
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
	c.Get("/v1/exports?status=DONE").WantError(contract.CodeInvalidParameter)
}

func TestTheEventStreamFollowsAJobResumesAndEndsWithIt(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c, store := gatedShop(t, d)
	started := start(c, "")
	response, err := http.Get(strings.Replace(started.EventsURL, c.URL, d.Serve("export").URL, 1))
	apptest.Must(t, err)
	defer response.Body.Close()
	var ids []string
	var states []contract.Export
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if id, found := strings.CutPrefix(lines.Text(), "id: "); found {
			ids = append(ids, id)
		} else if data, found := strings.CutPrefix(lines.Text(), "data: "); found && len(ids) > len(states) {
			states = append(states, parse[contract.Export](t, []byte(data)))
			if len(states) == 1 {
				store.allow(1)
			} else {
				store.open()
			}
		}
	}
	first, second, last := states[0], states[1], states[len(states)-1]
	if first.Status != contract.ExportRunning || first.PollAfterSeconds < 1 || second.Status != contract.ExportPartial ||
		last.Status != contract.ExportCompleted {
		t.Fatalf("got %+v", states)
	}
	download(t, second, second.Parts[0])
	contents(t, last)
	if !strings.HasSuffix(last.EventsURL, strings.TrimPrefix(started.EventsURL, c.URL)) {
		t.Errorf("the token renewed itself as %s", last.EventsURL)
	}
	path := "/v1/exports/" + started.ID + "/events"
	resumed := c.Get(path, "Last-Event-ID", ids[0], "Accept", contract.MediaNDJSON)
	if apptest.Decode[contract.Export](resumed).Status != contract.ExportCompleted {
		t.Errorf("resumed with %s", resumed.Body)
	}
	c.Get(path, "Last-Event-ID", ids[len(ids)-1]).Want(http.StatusNoContent)
}

func TestAnEventsURLOpensOneExportToAllowedOriginsUntilItsKeyIsRevoked(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.CORSOrigins = []string{"https://app.example"}
	c := d.Serve(app.All).Caller("shop")
	export, another := run(t, c, ""), run(t, c, "")
	for origin, want := range map[string]string{"https://app.example": "https://app.example", "https://other.example": ""} {
		response, _ := fetch(t, export.EventsURL, "Origin", origin)
		if response.StatusCode != http.StatusOK || response.Header.Get("Access-Control-Allow-Origin") != want {
			t.Errorf("%s: got %s with %v", origin, response.Status, response.Header)
		}
	}
	for _, url := range []string{strings.Replace(export.EventsURL, export.ID, another.ID, 1), export.EventsURL + "A",
		strings.Replace(export.EventsURL, "/events", "", 1)} {
		if response, _ := fetch(t, url); response.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s: got %s", url, response.Status)
		}
	}
	apptest.Must(t, apikeys.New(d.DB()).Revoke(t.Context(), c.Key))
	teststack.Eventually(t, "the revocation", func() bool {
		response, _ := fetch(t, export.EventsURL)
		return response.StatusCode == http.StatusUnauthorized
	})
}

func TestAPageOnAnAllowedOriginCanReadWhyItsEventsWereRefused(t *testing.T) {
	t.Parallel()
	const origin = "https://app.example"
	d := apptest.NewDeployment(t)
	d.Config.Export.CORSOrigins, d.Config.Export.LinkLifetime = []string{origin}, time.Second
	c := d.Serve("export").Caller("shop")
	export := run(t, c, "")
	d.Config.RateLimit = 1
	limited := d.Serve("export")

	events := "/v1/exports/" + export.ID + "/events"
	for _, refusal := range []struct {
		status           int
		saying, url, key string
	}{
		{http.StatusUnauthorized, "not this export's", export.EventsURL + "A", ""},
		{http.StatusUnauthorized, "has expired", export.EventsURL, ""},
		{http.StatusUnauthorized, "unknown or revoked", c.URL + events, "ofk_unknown"},
		{http.StatusForbidden, "lacks the scope", c.URL + events, c.Caller("shop", contract.ScopeOrdersRead).Key},
		{http.StatusTooManyRequests, "over its limit", limited.URL + events, c.Key},
	} {
		teststack.Eventually(t, "a refusal saying "+refusal.saying, func() bool {
			response, body := fetch(t, refusal.url, "Origin", origin, "Authorization", "Bearer "+refusal.key)
			if response.Header.Get("Access-Control-Allow-Origin") != origin {
				t.Fatalf("a page may not read %s: %s", response.Status, body)
			}
			return response.StatusCode == refusal.status && strings.Contains(string(body), refusal.saying)
		})
	}
	if header := c.Get("/v1/exports/"+export.ID, "Origin", origin).Header; header.Get("Access-Control-Allow-Origin") != "" {
		t.Errorf("another route is open to pages: %v", header)
	}
}

func TestBadSettingsAreAllNamedAtTheStart(t *testing.T) {
	t.Parallel()
	config := apptest.NewDeployment(t).Config
	config.Export.RunningLimit = 0
	config.Export.LinkLifetime = 200 * time.Hour
	config.Export.CORSOrigins = []string{"https://app.example/"}
	_, err := app.New(t.Context(), config, slog.New(slog.DiscardHandler), "export")
	for _, setting := range []string{"ORDERFEED_EXPORT_RUNNING_LIMIT", "ORDERFEED_EXPORT_LINK_LIFETIME",
		"ORDERFEED_CORS_ORIGINS"} {
		if !strings.Contains(fmt.Sprint(err), setting) {
			t.Errorf("%s is not named in: %v", setting, err)
		}
	}
}

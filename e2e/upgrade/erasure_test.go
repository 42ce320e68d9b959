package upgrade

import (
	"net/http"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// erasedCustomer has orders of Shop in every fixture.
const erasedCustomer = "customer-0"

// checkErasure wants a customer gone from all that the release stored for Shop.
func (u *upgraded) checkErasure(t *testing.T) {
	for place, copies := range u.copiesOfShop(t) {
		if !strings.Contains(strings.Join(copies, ""), erasedCustomer) {
			t.Fatalf("the customer is not in %s before the erasure", place)
		}
	}
	sdk := u.server.Caller(fixture.Shop, contract.ScopeErasures).SDK
	started, err := sdk.CreateErasure(t.Context(), contract.ErasureRequest{CustomerID: erasedCustomer})
	apptest.Must(t, err)
	_, err = sdk.WaitErasure(t.Context(), started.ID)
	apptest.Must(t, err)

	for place, copies := range u.copiesOfShop(t) {
		if strings.Contains(strings.Join(copies, ""), erasedCustomer) {
			t.Errorf("the customer is still in %s", place)
		}
	}
	bucket, err := objectstore.Open(t.Context(), u.server.Config.S3)
	apptest.Must(t, err)
	for _, export := range append(u.Finished, u.Unfinished) {
		if left, err := bucket.List(t.Context(), "exports/"+fixture.Shop+"/"+export.ID); err != nil || len(left) > 0 {
			t.Errorf("%s still has the files %q: %v", export.ID, left, err)
		}
	}
	u.verifiedHead(t, fixture.Shop)
	u.checkReplica(t)
}

func (u *upgraded) copiesOfShop(t *testing.T) map[string][]string {
	copies := map[string][]string{"the feed": u.walk(t, fixture.Shop, "/v1/changes"), "the replays": nil, "the stream": nil}
	for _, exchange := range u.Exchanges {
		if exchange.Request.Tenant == fixture.Shop && exchange.Request.Method != http.MethodGet {
			answer, err := u.api.Send(t.Context(), exchange.Request)
			apptest.Must(t, err)
			copies["the replays"] = append(copies["the replays"], answer.Body)
		}
	}
	for _, message := range u.stream(t) {
		if strings.HasPrefix(message.Subject, contract.Subject(fixture.Shop, "")) {
			copies["the stream"] = append(copies["the stream"], message.Data)
		}
	}
	return copies
}

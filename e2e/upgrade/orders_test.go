package upgrade

import (
	"encoding/json"
	"net/http"
	"reflect"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (u *upgraded) checkKeys(t *testing.T) {
	for tenant := range u.Keys {
		me, err := u.sdk(tenant).Me(t.Context())
		if err != nil || me.Tenant != tenant {
			t.Errorf("the key of %s opens %q: %v", tenant, me.Tenant, err)
		}
	}
	revoked := fixture.API{URL: u.api.URL, Keys: map[string]string{fixture.Shop: u.RevokedKey}}
	answer, _ := revoked.Send(t.Context(), fixture.Get(fixture.Shop, "/v1/me"))
	if answer.Status != http.StatusUnauthorized {
		t.Errorf("a revoked key gets %+v", answer)
	}
}

func (u *upgraded) checkExchanges(t *testing.T) {
	for _, exchange := range u.Exchanges {
		answer, err := u.api.Send(t.Context(), exchange.Request)
		if err != nil || answer != exchange.Answer {
			t.Errorf("%+v: %v\ngot  %+v\nwant %+v", exchange.Request, err, answer, exchange.Answer)
		}
	}
	request := fixture.Request{Tenant: fixture.Shop, Method: http.MethodPost, Path: "/v1/order-batches", Body: u.Batch}
	batch, err := fixture.Call[contract.BatchResponse](t.Context(), u.api, request)
	apptest.Must(t, err)
	var known []contract.BatchResult
	for _, id := range u.BatchIDs {
		known = append(known, contract.BatchResult{Status: http.StatusOK, ID: id})
	}
	wantSame(t, "the repeated batch", batch.Results, known)
}

func (u *upgraded) checkWalks(t *testing.T) {
	for _, want := range u.Walks {
		got, err := u.api.Walk(t.Context(), want.Tenant, want.Path)
		if err != nil {
			t.Error(err)
			continue
		}
		wantSame(t, want.Tenant+" "+want.Path, got.Items, want.Items)
	}
}

func (u *upgraded) checkHeads(t *testing.T) {
	for tenant, want := range u.Heads {
		head := u.verifiedHead(t, tenant)
		if head.Count != want.Count || head.Sequence != want.Sequence || head.Digest.String() != want.Digest {
			t.Errorf("%s: got %+v, want %+v", tenant, head, want)
		}
	}
}

// verifiedHead returns a tenant's head, after computing its count and both digests from the listed orders.
func (u *upgraded) verifiedHead(t *testing.T, tenant string) contract.HeadState {
	t.Helper()
	head, err := u.sdk(tenant).OrderDigest(t.Context())
	apptest.Must(t, err)
	var state contract.State
	var content contract.Digest
	for _, text := range u.walk(t, tenant, "/v1/orders") {
		order := decode[contract.Order](t, text)
		state.Count++
		state.Digest += contract.OrderDigest(order.ID, order.Version)
		content += contract.ContentDigest([]byte(text))
	}
	if head.State != state || head.ContentDigest != content {
		t.Errorf("%s: the head is %+v, but its orders give %+v and the content digest %s", tenant, head, state, content)
	}
	return head
}

// checkWrites changes every old order, deletes one, and creates one for each tenant.
func (u *upgraded) checkWrites(t *testing.T) {
	const note = "After the upgrade"
	for tenant, before := range u.Heads {
		sdk, writes := u.sdk(tenant), int64(0)
		for i, text := range u.walk(t, tenant, "/v1/orders") {
			want := decode[contract.Order](t, text)
			got, err := sdk.PatchOrder(t.Context(), want.ID, client.OrderPatch{Note: client.Set(note)})
			apptest.Must(t, err)
			writes++
			want.Note, want.Version, want.UpdatedAt = note, want.Version+1, got.UpdatedAt
			if !reflect.DeepEqual(got, want) {
				t.Errorf("a new note changed more:\ngot  %+v\nwant %+v", got, want)
			}
			if i == 1 {
				apptest.Must(t, sdk.DeleteOrder(t.Context(), want.ID))
				writes++
			}
		}
		create := fixture.Request{Tenant: tenant, Method: http.MethodPost, Path: "/v1/orders", Body: apptest.OrderJSON()}
		_, err := u.api.Send(t.Context(), create)
		apptest.Must(t, err)
		writes++

		if head := u.verifiedHead(t, tenant); head.Sequence != before.Sequence+writes {
			t.Errorf("%s: %d writes after sequence %d led to %d", tenant, writes, before.Sequence, head.Sequence)
		}
		if events := u.walk(t, tenant, "/v1/changes?cursor="+before.FeedCursor); int64(len(events)) != writes {
			t.Errorf("%s: the feed has %d events after the release's last cursor, want %d", tenant, len(events), writes)
		}
	}
}

func decode[Value any](t *testing.T, text string) (value Value) {
	t.Helper()
	apptest.Must(t, json.Unmarshal([]byte(text), &value))
	return value
}

package push

import (
	"maps"
	"testing"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/services/notify/internal/store"
)

func TestLagIsSummedApartForFailingAndAnsweringReceivers(t *testing.T) {
	var head orderstore.Head
	head.Tenant, head.Sequence, head.Floor.Sequence = "shop", 100, 10
	at := func(tenant string, sequence, failures int64) *store.Subscription {
		return &store.Subscription{
			Tenant: tenant, Passed: orderstore.Position{Sequence: sequence}, Failures: store.Failures{Count: failures},
		}
	}
	subscriptions := map[string]*store.Subscription{
		"idle": at("shop", 100, 0), "slow": at("shop", 95, 0), "slower": at("shop", 80, 0),
		"failing": at("shop", 99, 1), "expired": at("shop", 3, 7), "without a head": at("other", 1, 0),
	}
	for _, want := range []struct {
		failing          bool
		events, earliest int64
	}{{false, 5 + 20, 80}, {true, 1 + 90, 10}} {
		events, earliest := behind(subscriptions, map[string]orderstore.Head{"shop": head}, want.failing)
		if events != want.events || !maps.Equal(earliest, map[string]orderstore.Position{"shop": {Sequence: want.earliest}}) {
			t.Errorf("got %d events from %v, want %+v", events, earliest, want)
		}
	}
}

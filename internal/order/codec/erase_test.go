package codec_test

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func TestAnErasedVersionIsAsIfItHadNeverHadPersonalData(t *testing.T) {
	header := codec.Header{Tenant: "shop", Sequence: 7, Tag: 3, Action: contract.ActionEdit, Actor: "key_1"}
	rapid.Check(t, func(t *rapid.T) {
		order := ordertest.Draw(t)
		stored := codec.Encode(&order, header)
		clean := schema.WithoutPersonalData(order)
		if schema.HasPersonalData(&clean) || !stored.Holds(&order) {
			t.Fatalf("erasing %s gave %+v, and left %+v", stored.AppendJSON(nil), clean, order)
		}
		got, err := stored.Retired(9).WithoutPersonalData()
		if want := codec.Encode(&clean, header).Retired(9); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q: %v", got, want, err)
		}
	})
}

func TestAVersionThatWasChangedFromOutsideGetsNoNewSeal(t *testing.T) {
	stored := codec.Encode(&contract.Order{ID: "ord_1", Version: 1, Note: "Ada", Total: "10.00"}, codec.Header{Tenant: "shop"})
	changed := codec.Version(bytes.Replace(stored, []byte("10.00"), []byte("99.00"), 1))
	if _, err := changed.WithoutPersonalData(); !contract.HasCode(err, contract.CodeDigestMismatch) {
		t.Errorf("got %v", err)
	}
}

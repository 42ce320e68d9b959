package replica

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestARecordHasTheIDAndVersionOfItsJSONInAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := contract.Order{
			ID: rapid.StringN(1, 12, -1).Draw(t, "id"), Version: rapid.Int64Min(1).Draw(t, "version"), Note: rapid.String().Draw(t, "note"),
		}
		compact, _ := json.Marshal(order)
		indented, _ := json.MarshalIndent(order, "", " ")
		for _, data := range [][]byte{compact, indented} {
			got, err := parseRecord(string(data))
			if err != nil || got != (Record{ID: order.ID, Version: order.Version, Data: string(data)}) {
				t.Fatalf("%s gives %+v, %v", data, got, err)
			}
		}
	})
}

func TestARecordWithoutIDOrVersionIsAnError(t *testing.T) {
	for _, data := range []string{
		``, `null`, `{"id":"ord_a"}`, `{"id":"","version":1,"a":1}`,
		`{"id":"ord_a","version":0,"a":1}`, `{"id":"ord_a","version":`,
	} {
		if got, err := parseRecord(data); err == nil {
			t.Errorf("%s gives %+v", data, got)
		}
	}
}

package codec_test

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

func checkRendering(t rapid.TB, order contract.Order) {
	var reference bytes.Buffer
	encoder := json.NewEncoder(&reference)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(order); err != nil {
		t.Fatal(err)
	}
	want := strings.ReplaceAll(strings.TrimSuffix(reference.String(), "\n"), "\u0085", `\u0085`)
	live := codec.Encode(&order, codec.Header{Tenant: "shop", PreviousStatus: contract.StatusPaid, CreateKey: "key"})
	for _, version := range []codec.Version{live, live.Retired(7)} {
		if err := bson.Raw(version).Validate(); err != nil {
			t.Fatal(err)
		}
		for _, buffer := range [][]byte{nil, make([]byte, 0, 2*len(want))} {
			if got := string(version.AppendJSON(buffer)); got != want {
				t.Fatalf("rendered\n%s\nwant\n%s", got, want)
			}
		}
		if content, err := version.Content(); err != nil || content != contract.ContentDigest([]byte(want)) {
			t.Fatalf("the content digest is %s, %v", content, err)
		}
		if got, err := version.Order(); err != nil || !reflect.DeepEqual(got, order) {
			t.Fatalf("decoded\n%+v\nwant\n%+v\nerror %v", got, order, err)
		}
	}
}

func TestTheRendererEqualsEncodingJSONAndDecodingUndoesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := ordertest.Draw(t)
		checkRendering(t, order)
		checkRendering(t, schema.Tombstone(order))
	})
}

func FuzzRender(f *testing.F) {
	f.Add("a plain start, then \u2028 and \"", "k\u0085")
	f.Fuzz(func(t *testing.T, text, key string) {
		if utf8.ValidString(text) && utf8.ValidString(key) && !strings.Contains(key, "\x00") {
			checkRendering(t, contract.Order{ID: "ord_1", Version: 1, Note: text, Metadata: map[string]string{key: text}})
		}
	})
}

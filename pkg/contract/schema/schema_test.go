package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

func panicOf(run func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	run()
	return ""
}

func TestAFaultyDefinitionNamesItsFault(t *testing.T) {
	text, instant := reflect.TypeFor[string](), reflect.TypeFor[contract.Time]()
	for want, field := range map[string]reflect.StructField{
		"no kind of field":       {Type: reflect.TypeFor[float64](), Tag: `json:"a,omitempty"`},
		`unknown option "secret`: {Type: text, Tag: `json:"a,omitempty" order:"secret"`},
		"needs a name":           {Type: text},
		"needs omitempty":        {Type: text, Tag: `json:"a"`},
		"needs omitzero":         {Type: instant, Tag: `json:"a,omitempty"`},
		"only a string":          {Type: instant, Tag: `json:"a,omitzero" order:"date"`},
		"has no max":             {Type: instant, Tag: `json:"a,omitzero" order:"max=1"`},
		"no zero value":          {Type: instant, Tag: `json:"a,omitzero" order:"notnull"`},
		"the order's own":        {Type: text, Tag: `json:"a,omitempty" order:"tombstone"`},
	} {
		field.Name = "A"
		if got := panicOf(func() { describe(reflect.StructOf([]reflect.StructField{field})) }); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFieldReachesOnlyItsOwnValue(t *testing.T) {
	order, items := Of(&contract.Order{Items: make([]contract.Item, 1, 2)}), Order.Field("items")
	for name, misuse := range map[string]func(){
		"another kind":  func() { Version.Text(order) },
		"another type":  func() { items.Type.Field("sku").Text(order) },
		"past the list": func() { items.Element(order, 1) },
	} {
		if got := panicOf(misuse); !strings.HasPrefix(got, "schema:") {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestATombstoneKeepsOnlyWhatIdentifiesTheOrder(t *testing.T) {
	at := contract.NewTime(time.Now())
	want := contract.Order{ID: "ord_1", Version: 2, ExternalID: "e", CreatedAt: at, UpdatedAt: at}
	order := want
	order.CustomerID, order.PaidAt, order.Items, order.ShippingAddress.City = "c", at, []contract.Item{{}}, "Leeds"
	want.Deleted = true
	if got := Tombstone(order); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if personal := Order.Where(func(field *Field) bool { return field.Tombstone && field.Personal }); len(personal) > 0 {
		t.Errorf("a tombstone keeps the personal fields %v", Names(personal))
	}
}

func TestASelectionAlwaysHasTheIDAndTheVersion(t *testing.T) {
	chosen := []string{"note", "externalId"}
	if got := Names(LiveFields(chosen)); !slices.Equal(got, []string{"id", "version", "externalId", "note"}) {
		t.Errorf("a live order has %v", got)
	}
	if got := Names(TombstoneFields(chosen)); !slices.Equal(got, []string{"id", "version", "externalId", "deleted"}) {
		t.Errorf("a tombstone has %v", got)
	}
}

func TestTheLimitOnItemsIsThePublishedConstant(t *testing.T) {
	if got := Order.Field("items").Max; got != contract.MaxOrderItems {
		t.Errorf("the tag says %d", got)
	}
}

package input

import (
	"strings"
	"testing"
)

func TestAHintIsGivenOnlyWhenItIsCloseOrRight(t *testing.T) {
	const (
		list  = "limit cursor count page ids status customerId sort"
		order = "id email items charges total taxTotal note currency createdAt"
		item  = "sku name quantity unitPrice tax taxRate"
	)
	for _, c := range []struct{ given, known, want string }{
		{"pageSize", list, "limit"}, {"per_page", list, "limit"}, {"offset", list, "cursor"}, {"customer_id", list, "customerId"},
		{"id", list, "ids"}, {"staus", list, "status"}, {"q", list, ""}, {"colour", list, ""}, {"page", "limit cursor", "cursor"},
		{"tax", order, "charges"}, {"line_items", order, "items"}, {"curerncy", order, "currency"}, {"notes", order, "note"},
		{"createdBy", order, ""}, {"ip", order, ""}, {"phone", order, ""}, {"subtotal", order, ""}, {"", order, ""},
		{"price", item, "unitPrice"}, {"vat", item, "tax"}, {"max", item, ""}, {"email", item, ""}, {"SKU", item, "sku"},
	} {
		want := "unknown field"
		if c.want != "" {
			want += `; did you mean "` + c.want + `"?`
		}
		if got := unknown("field", c.given, strings.Fields(c.known)); got != want {
			t.Errorf("%q among %s: got %s, want %s", c.given, c.known, got, want)
		}
	}
}

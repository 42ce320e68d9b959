package orderfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// readFiles reads files named 0, 1 and so on. Messages come without their folder.
func readFiles(t testing.TB, m mapping.Mapping, contents ...string) (orders []Order, columns Columns, err error) {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, content := range contents {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i)))
		must(t, os.WriteFile(paths[i], []byte(content), 0o600))
	}
	in, err := Find(paths, Options{Mapping: m})
	if err == nil {
		err = in.Scan(t.Context())
	}
	if err != nil {
		return nil, columns, err
	}
	err = in.Read(func(order Order) error {
		order.Place.File = filepath.Base(order.Place.File)
		orders = append(orders, order)
		return nil
	})
	return orders, in.Columns(), err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// read gives a line for each order: its JSON, or its place and fault. An error is the last line.
func read(t *testing.T, m mapping.Mapping, contents ...string) string {
	t.Helper()
	orders, _, err := readFiles(t, m, contents...)
	var lines []string
	for _, order := range orders {
		if order.Fault != nil {
			order.JSON = fmt.Appendf(nil, "%s: %s", order.Place, order.Fault.Message)
		}
		lines = append(lines, string(order.JSON))
	}
	if err != nil {
		lines = append(lines, "error: "+err.Error())
	}
	return strings.Join(lines, "\n")
}

func same(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s gives\n%s\nand not\n%s", what, got, want)
	}
}

func contains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in\n%s", part, got)
		}
	}
}

// created is the order as the server would store it.
func created(t *testing.T, order Order) contract.Order {
	t.Helper()
	if order.Fault != nil {
		t.Fatal(order.Fault.Message)
	}
	draft, err := rules.Draft(input.NewBody(order.JSON))
	if err == nil {
		draft, err = rules.Dated(draft, contract.NewTime(time.Now()))
	}
	if err != nil {
		t.Fatalf("%s is refused: %v", order.JSON, err)
	}
	return draft
}

func asJSON(order contract.Order) string {
	text, _ := json.Marshal(order)
	return string(text)
}

func TestJSONIsReadInEachOfItsLayouts(t *testing.T) {
	const a, b = `{"note":"a"}`, `{"note":"b"}`
	for _, text := range []string{
		a + "\n\n" + b, a + "\r" + b, "[" + a + "," + b + "]", "\ufeff[\n" + a + ",\n" + b + "\n]\n", "[" + a + "]\n[]\n[" + b + "]",
		`{"orders":[` + a + "," + b + `],"next":{"page":[2]}}`,
	} {
		same(t, text, read(t, mapping.Mapping{}, text), a+"\n"+b)
	}
	const spread = "{\n  \"items\": [\n    {\"sku\": \"A\"}\n  ]\n}"
	same(t, "spread", read(t, mapping.Mapping{}, spread+"\n"+spread), spread+"\n"+spread)
	same(t, "an empty array", read(t, mapping.Mapping{}, "[ ]"), "")

	same(t, "quoted quantities",
		read(t, mapping.Mapping{}, `{"items":[{"quantity": "6","metadata":{"quantity":"1"}},{"quantity":"-2.0"},{"quantity":"x"}]}`),
		`{"items":[{"quantity": 6,"metadata":{"quantity":"1"}},{"quantity":-2.0},{"quantity":"x"}]}`)

	contains(t, read(t, mapping.Mapping{}, "// orders\n["+a+"]"), "other text before it")
	contains(t, read(t, mapping.Mapping{}, "["+a+","+b), a, b, "is truncated")
	contains(t, read(t, mapping.Mapping{}, "["+a+",{note},"+b+"]"), a, "order 2 and those after it cannot be read: not valid JSON")
	contains(t, read(t, mapping.Mapping{}, "[{\"note\":\"caf\xe9\"},"+b+"]"), "0, order 1: not UTF-8", "--encoding", b)
	contains(t, read(t, mapping.Mapping{Encoding: "latin-1"}, "[{\"note\":\"caf\xe9\"}]"), "café")
	contains(t, read(t, mapping.Mapping{}, `[{"note":"`+strings.Repeat("x", 5<<20)+`"}]`), "longer than 4 MiB")
	contains(t, read(t, mapping.Mapping{Preset: "shopify"}, a), "error: ", "are for tables")
}

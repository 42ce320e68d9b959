package orderfile

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/internal/order/sample"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// exportRows returns the header and then the rows.
func exportRows(rows contract.ExportRows, escapeFormulas bool, orders ...contract.Order) []string {
	table := tabular.NewCSV(schema.LiveFields(nil), rows, escapeFormulas)
	lines := []string{string(table.AppendHeader(nil))}
	for _, order := range orders {
		count, _ := table.Load(&order)
		for i := range count {
			lines = append(lines, string(table.AppendRow(nil, i)))
		}
	}
	return lines
}

func TestAnExactExportComesBackEqualInAnyOrderOfRows(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		want := ordertest.Draw(r)
		want.Total = "1" // Every stored order has one.
		lines := exportRows(rapid.SampledFrom([]contract.ExportRows{contract.RowsItems, contract.RowsOrders}).Draw(r, "rows"), false, want)
		shuffled := rapid.Permutation(lines[1:]).Draw(r, "lines")
		orders, columns, err := readFiles(t, mapping.Mapping{}, lines[0]+"\n"+strings.Join(shuffled, "\n"))
		if err != nil || len(orders) != 1 || orders[0].Fault != nil || columns.Unused != nil {
			r.Fatalf("got %v, unused columns %v (%v)", orders, columns.Unused, err)
		}
		var got contract.Order
		must(t, json.Unmarshal(orders[0].JSON, &got))
		for _, field := range schema.Order.Fields {
			if field.SetBy == schema.ByServer && field.Kind != schema.Money && field != schema.ID {
				field.Clear(schema.Of(&want))
			}
		}
		if got, want := asJSON(ordertest.AsInTables(got)), asJSON(ordertest.AsInTables(want)); got != want {
			r.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}

func TestTheReleasedCSVComesBackWithItsRepeatedTotal(t *testing.T) {
	const address = `,Ann,1 Way,,Leeds,,LS1,GB,," a` + "\r\n" + `b","{""k"":""v""}",,2024-01-02T00:00:00.000Z,,,,` +
		"2024-01-01T00:00:00.000Z,2024-01-03T00:00:00.000Z\n"
	orders, _, err := readFiles(t, mapping.Mapping{},
		"id,version,externalId,customerId,status,currency,lineNumber,sku,name,quantity,unitPrice,lineTotal,total,shippingName,"+
			"shippingLine1,shippingLine2,shippingCity,shippingRegion,shippingPostalCode,shippingCountry,deliveryDate,note,metadata,"+
			"approvedAt,paidAt,shippedAt,deliveredAt,cancelledAt,createdAt,updatedAt\n"+
			"ord_1,2,,c,PAID,KWD,1,007,,2,1.250,2.500,3.625"+address+"ord_1,2,,c,PAID,KWD,2,B,=Cup,1,1.125,1.125,3.625"+address)
	must(t, err)
	same(t, "the export", asJSON(created(t, orders[0])), `{"customerId":"c","status":"PAID","currency":"KWD","items":[`+
		`{"sku":"007","quantity":2,"unitPrice":"1.250"},{"sku":"B","name":"=Cup","quantity":1,"unitPrice":"1.125"}],"total":"3.625",`+
		`"shippingAddress":{"name":"Ann","line1":"1 Way","city":"Leeds","postalCode":"LS1","country":"GB"},"note":" a\r\nb",`+
		`"metadata":{"k":"v"},"paidAt":"2024-01-02T00:00:00.000Z","createdAt":"2024-01-01T00:00:00.000Z"}`)
}

func TestAnExportForSpreadsheetsNeverAddsAnApostropheToAnOrder(t *testing.T) {
	order := contract.Order{ID: "ord_1", Currency: "EUR", Note: "=1+1", Items: []contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}}}
	escaped := strings.Join(exportRows(contract.RowsItems, true, order), "\n")
	contains(t, read(t, mapping.Mapping{}, "\ufeff"+escaped), "--no-escape-formulas")

	dir := t.TempDir()
	part := filepath.Join(dir, "orders-00000.csv")
	must(t, os.WriteFile(part, []byte(escaped), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(`{"parts":[{"file":"orders-00000.csv"}]}`), 0o600))
	in, err := Find([]string{part}, Options{})
	must(t, err)
	must(t, in.Scan(t.Context()))
	var fault error
	must(t, in.Read(func(order Order) error {
		fault = order.Fault
		return nil
	}))
	contains(t, fmt.Sprint(fault), "--no-escape-formulas")
}

func BenchmarkReadCSV(b *testing.B) {
	const count = 50_000
	orders := slices.Concat(slices.Collect(sample.Batches(1, count))...)
	for i := range orders {
		orders[i].ID, orders[i].Total = "ord_"+strconv.Itoa(i), "1"
	}
	lines := exportRows(contract.RowsItems, false, orders...)
	for _, name := range []string{"adjacent", "shuffled"} {
		if rows := lines[1:]; name == "shuffled" {
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		path := filepath.Join(b.TempDir(), name)
		must(b, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		b.Run(name, func(b *testing.B) {
			var scanning time.Duration
			for b.Loop() {
				in, err := Find([]string{path}, Options{})
				must(b, err)
				began := time.Now()
				must(b, in.Scan(b.Context()))
				scanning += time.Since(began)
				must(b, in.Read(func(order Order) error {
					if order.Fault != nil {
						return order.Fault
					}
					return nil
				}))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/order")
			b.ReportMetric(float64(scanning.Nanoseconds())/float64(b.N*count), "scan-ns/order")
		})
	}
}

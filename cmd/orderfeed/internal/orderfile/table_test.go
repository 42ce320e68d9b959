package orderfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	sales = "Invoice,Date,SKU,Product,Qty,Price,Postage,Till\n" +
		"007,2019-01-03 10:16,0042,Café cup,6,2.55,,a\n" +
		"008,2019-01-25,B1,Mug,-1,1234.5,0,b\n" +
		"007,2019-01-03 10:15,A2,Lamp,1,731.9399999999999,4.90,c\n"
	salesOrders = `{"externalId":"007","currency":"GBP","items":[{"sku":"0042","name":"Café cup","quantity":6,"unitPrice":"2.55"},` +
		`{"sku":"A2","name":"Lamp","quantity":1,"unitPrice":"731.94"}],"charges":[{"type":"SHIPPING","amount":"4.9"}],` +
		`"createdAt":"2019-01-03T09:15:00Z"}` + "\n" +
		`{"externalId":"008","currency":"GBP","items":[{"sku":"B1","name":"Mug","quantity":-1,"unitPrice":"1234.5"}],` +
		`"createdAt":"2019-01-24T23:00:00Z"}`
)

var salesMapping = mapping.Mapping{
	Map: map[string]string{
		"externalId": "Invoice", "createdAt": "Date", "items.name": "Product", "items.quantity": "Qty", "items.unitPrice": "Price",
		"shipping": "Postage",
	},
	Set:      map[string]string{"currency": "gbp"},
	Timezone: "Europe/Berlin",
}

func TestATableIsTheSameHoweverItWasSaved(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sales) }
	header, rows, _ := strings.Cut(sales, "\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t"))
	for name, text := range map[string]string{
		"clean":           sales,
		"decimal commas":  replace(",", ";", ".", ","),
		"tabs in UTF-16":  wide,
		"Windows":         "\ufeff" + replace("\n", "\r\n"),
		"a title":         "sep=,\nSales, by invoice; January\n\n" + sales,
		"blank rows":      replace("\n", "\n,,,,\n \n"),
		"capitals":        strings.ToUpper(header) + "\n" + rows,
		"spaces":          replace(",", " , "),
		"typed numbers":   replace(",6,", `,"6.0",`, ",-1,", ",(1),", "1234.5", `"£1,234.50"`, "0042", `="0042"`),
		"the header more": replace("\n008", "\n"+header+"\n008"),
		"one more comma":  header + "\n" + strings.ReplaceAll(rows, "\n", ",\n"),
	} {
		same(t, name, read(t, salesMapping, text), salesOrders)
	}
	contains(t, read(t, salesMapping, replace("Lamp", "Lamp ", "\n007,2019-01-03 10:15", "\n007 ,2019-01-03 10:15")),
		`"2.55"},{"sku":"A2","name":"Lamp "`)
	narrow, _ := charmap.Windows1252.NewEncoder().String(sales)
	contains(t, read(t, salesMapping, narrow), "row 2: not UTF-8", "--encoding")
	contains(t, read(t, salesMapping.With(mapping.Mapping{Encoding: "utf-8"}), narrow), "row 2: not UTF-8")
	same(t, "Windows-1252", read(t, salesMapping.With(mapping.Mapping{Encoding: "cp1252"}), narrow), salesOrders)

	_, columns, err := readFiles(t, salesMapping, sales)
	must(t, err)
	same(t, "unused columns", fmt.Sprint(columns.Unused), "[Till]")
}

func TestWhatNeedsAFlagStopsTheImportBeforeAnyOrder(t *testing.T) {
	zoneless := salesMapping
	zoneless.Timezone = ""
	doubtful := sales + "009,03/01/19,C,Cup,1,\"1,234\",,\n010,25/01/19,C,Cup,1,1,,\n"
	got := read(t, zoneless, "Invoice,Date,SKU,Product,Qty,Price,Postage\n1,,A,,1,1,\n", doubtful)
	contains(t, got, `row 2, column "Date": "2019-01-03 10:16" has no time zone; add --timezone`,
		`row 5, column "Date": "03/01/19" has two readings; add --date-order`, "other rows fit only dmy",
		`row 5, column "Price": "1,234" has two readings; add --decimal`)
	if !strings.HasPrefix(got, "error: ") {
		t.Errorf("orders came before the error:\n%s", got)
	}
	contains(t, read(t, salesMapping.With(mapping.Mapping{DateOrder: "dmy", Decimal: "point"}), doubtful),
		`"unitPrice":"1234"}],"createdAt":"2019-01-02T23:00:00Z"`)
}

func TestABadRowRefusesItsWholeOrderAndNoOther(t *testing.T) {
	tooMany := strings.Repeat("007,,C,,1,1,,\n", contract.MaxOrderItems)
	for row, cause := range map[string]string{
		"007,,C,Cup,1,1,5.00,\n":      `rows 2, 4, 5 (order 007): column "Postage" has "4.90" in row 4 and "5.00" in row 5`,
		"007,,C,Cup,0.5,1,,\n":        `row 5, column "Qty": "0.5" is not a whole number; for a fraction`,
		"007,,C,Cup,1,0.1234567,,\n":  `"0.1234567" must have at most 6 decimals`,
		"007,,C,Cup,1,n/a,,\n":        `row 5, column "Price": has no number`,
		"007,,C,Cup,1,€5,,\n":         `row 5 has an amount in €, but the order's currency is "GBP"`,
		"007,,C,Cup, large,1,1,,\n":   "row 5 has 9 cells, and the header has 8",
		"007,,C,Cup,1,1":              "it may be truncated",
		"007,,5.06E+12,Cup,1,1,,\n":   "damaged by a spreadsheet",
		"007,yesterday,C,Cup,1,1,,\n": `"yesterday" is not a date`,
		tooMany:                       "at most 5000 items",
	} {
		first, second, _ := strings.Cut(read(t, salesMapping, sales+row), "\n")
		contains(t, first, cause)
		same(t, "the other order", second, strings.Split(salesOrders, "\n")[1])
	}
	contains(t, read(t, salesMapping, sales+"007,,C,Cup,1,1,4.9,\n"), `"amount":"4.9"`)
}

func TestAnOrderInTwoTablesLandsOnlyIfTheySayTheSame(t *testing.T) {
	first, second, _ := strings.Cut(salesOrders, "\n")
	same(t, "files that overlap", read(t, salesMapping, sales, "", sales), strings.Join([]string{first, first, second, second}, "\n"))

	rows := strings.SplitAfter(sales, "\n")
	got := strings.Split(read(t, salesMapping, rows[0]+rows[1], rows[0]+rows[3]+rows[2]), "\n")
	contains(t, got[0], "0, row 2 (order 007): the order is also in ", "1, row 2, with other content")
	contains(t, got[1], "1, row 2 (order 007): the order is also in ", "0, row 2, with other content")
	same(t, "the other order", got[2], second)
	same(t, "the files joined", read(t, salesMapping, rows[0]+rows[1]+rows[0]+rows[3]+rows[2]), salesOrders)
}

func TestARowWithoutAnIDHoldsBackTheOrderThatItMayContinue(t *testing.T) {
	_, second, _ := strings.Cut(salesOrders, "\n")
	for _, row := range []string{",,C,Cup,1,1,,\n", ",2019-01-03 10:15,C,Cup,1,1,4.90,\n"} {
		held, rest, _ := strings.Cut(read(t, salesMapping, sales+row), "\n")
		contains(t, held, "0, rows 2, 4, 5 (order 007): row 5 has no externalId")
		same(t, "the other order", rest, second)
	}
	for _, row := range []string{",2019-02-01,C,Cup,1,1,,\n", ",,,,6,1969,,\n", ",,,Total,,1969,,\n"} {
		contains(t, read(t, salesMapping, sales+row), salesOrders, "0, row 5: ")
	}
}

func TestWithALabelARowWithoutAnIDIsAnOrderUnlessItHasOnlyAnItem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	must(t, os.WriteFile(path, []byte("externalId,currency,sku,quantity,unitPrice\ne,EUR,A,1,1\n,EUR,B,1,1\nf,EUR,C,1,1\n,,D,1,1\n"), 0o600))
	in, err := Find([]string{path}, Options{Labelled: true})
	must(t, err)
	must(t, in.Scan(t.Context()))
	var got string
	must(t, in.Read(func(order Order) error {
		got += fmt.Sprint(order.Place.Rows, order.Fault == nil)
		return nil
	}))
	same(t, "the rows and whether they land", got, "[2] true[3] true[4 5] false")
}

func TestATableWithoutAMappingGetsItsColumnsAndACommand(t *testing.T) {
	contains(t, read(t, mapping.Mapping{}, "Sales\nInvoiceNo;Stock Code;Quantity;UnitPrice;Till's name\n1;A;1;2,5;x\n"),
		"InvoiceNo, Stock Code, Quantity, UnitPrice, Till's name",
		"--map externalId=InvoiceNo --map 'items.sku=Stock Code' --set currency=CODE --dry-run")
	contains(t, read(t, mapping.Mapping{}, shopifyCSV(shopifyOrder(""))), "--preset shopify")
	contains(t, read(t, mapping.Mapping{}, "id,version,currency\nord_1,1,EUR\n"), "this export lacks items.sku")
	contains(t, read(t, mapping.Mapping{Preset: "shopify"}, sales), "not Shopify's order export", "Lineitem quantity")
	contains(t, read(t, salesMapping, strings.Replace(sales, "Qty", "Count", 1)), `no column "Qty" for items.quantity`, "Count")
	contains(t, read(t, salesMapping, strings.Replace(sales, "Till", "Qty", 1)), `columns 5 and 8 are both named "Qty"`)
	contains(t, read(t, mapping.Mapping{Map: map[string]string{"items.quantiy": "Qty"}}, sales), "did you mean items.quantity?")
}

func TestColumnsFillAddressesMapsAndEntries(t *testing.T) {
	m := mapping.Mapping{Timezone: "UTC", Map: map[string]string{
		"createdAt": "Day+Hour", "metadata.Sales.Region": "Area", "items.metadata.size": "Size", "payments.amount": "Paid",
		"refunds.amount": "Back",
	}}
	same(t, "the table",
		read(t, m, "id,External ID,currency,name,quantity,unit_price,Day,Hour,Area,Size,Paid,Back,shippingAddress.city,Total\n"+
			"17,e,EUR,Hat,1,5,2019-01-05,13:08,North,M,5,0,Oslo,99\n"),
		`{"externalId":"e","currency":"EUR","items":[{"name":"Hat","quantity":1,"unitPrice":"5","metadata":{"size":"M"}}],`+
			`"shippingAddress":{"city":"Oslo"},"metadata":{"Sales.Region":"North"},`+
			`"payments":[{"amount":"5","at":"2019-01-05T13:08:00Z"}],"createdAt":"2019-01-05T13:08:00Z"}`)
}

func TestALineKeepsItsTotalExactly(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		quantity := rapid.IntRange(-999, 999).Filter(func(n int) bool { return n != 0 }).Draw(r, "quantity")
		total := rapid.StringMatching(`-?[1-9]?[0-9]\.[0-9]{1,6}`).Draw(r, "total")
		table := fmt.Sprintf("externalId,currency,sku,quantity,lineTotal\ne,EUR,A,%d,%s\n", quantity, total)
		orders, _, err := readFiles(t, mapping.Mapping{}, table)
		must(t, err)
		order := created(t, orders[0])
		if !money.Value(order.Total).Equal(money.Value(contract.Money(total))) || order.Items[0].Quantity != int64(quantity) {
			r.Fatalf("got %s", asJSON(order))
		}
	})
	contains(t, read(t, mapping.Mapping{}, "externalId,currency,sku,quantity,unitPrice,lineTotal\ne,EUR,A,2,3,7\n"), "2 times 3 is 6")
}

func TestAMappingFileIsOverriddenByFlags(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.yaml")
	const content = `{"map": {"currency": "Till", "externalId": "Invoice"}, "set": {"items.quantity": 1}, "timezone": "UTC"}`
	must(t, os.WriteFile(path, []byte(content), 0o600))
	saved, err := mapping.Load(path)
	must(t, err)
	same(t, "the merged mapping", read(t, saved.With(salesMapping), sales), salesOrders)

	must(t, os.WriteFile(path, []byte("maps:\n  externalId: Invoice\n"), 0o600))
	_, err = mapping.Load(path)
	contains(t, fmt.Sprint(err), "line 1: field maps not found")
}

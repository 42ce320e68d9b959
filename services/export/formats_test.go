package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

const awkwardText = "a\nb\u2028c\u2029d\u0085e\x01f\vg\fh\x1ci, \"😀\" שלום İıŞğ"

func create(t *testing.T, c *apptest.Caller, order contract.Order) contract.Order {
	t.Helper()
	body, err := json.Marshal(order)
	apptest.Must(t, err)
	return apptest.Decode[contract.Order](c.Do(http.MethodPost, "/v1/orders", string(body)).Want(http.StatusCreated))
}

// variedShop has sample orders, and some with everything or nothing set.
func variedShop(t *testing.T) (*apptest.Caller, map[string]contract.Order) {
	d := apptest.NewDeployment(t)
	d.Config.Export.PartBytes = 100_000
	c := d.Serve(app.All).Caller("shop")
	c.Seed(600)
	c.Create()
	create(t, c, contract.Order{
		ExternalID: "536365", Currency: "JPY", Note: awkwardText, DeliveryDate: "1969-12-30",
		CreatedAt:       contract.NewTime(time.Unix(-500_000, 0)),
		Metadata:        map[string]string{"b": "", "a": awkwardText, "metadata": `"metadata":`},
		ShippingAddress: contract.Address{Line2: "x;y"},
		Items: []contract.Item{
			{SKU: "A", Name: awkwardText, Quantity: -3, UnitPrice: "0.001"},
			{SKU: "A", Quantity: 2, UnitPrice: "-12345678901234567890123456789012.000001"},
		},
	})
	orders := map[string]contract.Order{}
	for id, record := range listed(t, c, "") {
		orders[id] = parse[contract.Order](t, []byte(record))
	}
	return c, orders
}

type csvRow map[string]string

func csvPart(t *testing.T, export contract.Export, part contract.ExportPart) (header string, rows []csvRow) {
	t.Helper()
	table := ordertest.Cells(t, download(t, export, part))
	for _, cells := range table[1:] {
		row := csvRow{}
		for i, name := range table[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return strings.Join(table[0], ","), rows
}

func TestEveryOrderCanBeRebuiltFromCSVAndParquet(t *testing.T) {
	t.Parallel()
	c, want := variedShop(t)
	for _, test := range []struct {
		request, extension string
		read               func(rapid.TB, []byte) []contract.Order
	}{
		{`{"format":"CSV"}`, ".csv.gz", ordertest.ReadCSV},
		{`{"format":"parquet","compression":"gzip"}`, ".parquet", ordertest.ReadParquet},
		{`{"format":"parquet","compression":"zstd"}`, ".parquet", ordertest.ReadParquet},
		{`{"format":"parquet","compression":"none"}`, ".parquet", ordertest.ReadParquet},
	} {
		export := run(t, c, test.request)
		checkManifest(t, export)
		var got []contract.Order
		for _, part := range export.Parts {
			if !strings.HasSuffix(part.File, test.extension) {
				t.Errorf("%s made %s", test.request, part.File)
			}
			got = append(got, test.read(t, download(t, export, part))...)
		}
		for _, order := range got {
			if !reflect.DeepEqual(ordertest.AsInTables(order), ordertest.AsInTables(want[order.ID])) {
				t.Fatalf("%s\ngot  %+v\nwant %+v", test.request, order, want[order.ID])
			}
		}
		if len(got) != len(want) {
			t.Fatalf("%s: got %d orders, want %d", test.request, len(got), len(want))
		}
	}
}

// columns names the columns of a CSV or Parquet part, and counts its rows.
func columns(t *testing.T, export contract.Export, part contract.ExportPart) (string, int) {
	t.Helper()
	if export.Request.Format == contract.FormatCSV {
		header, rows := csvPart(t, export, part)
		return header, len(rows)
	}
	file, err := parquet.OpenFile(bytes.NewReader(download(t, export, part)), part.Bytes)
	apptest.Must(t, err)
	var names []string
	for _, field := range file.Schema().Fields() {
		names = append(names, field.Name())
	}
	return strings.Join(names, ","), int(file.NumRows())
}

func TestTablesHaveTheirColumnsEvenWithoutRowsAndTombstonesHaveTheirOwn(t *testing.T) {
	t.Parallel()
	server := apptest.NewDeployment(t).Serve(app.All)
	for _, format := range []string{"csv", "parquet"} {
		c := server.Caller(format)
		want := func(members string, wanted ...string) {
			t.Helper()
			export := run(t, c, fmt.Sprintf(`{"format":%q,%s}`, format, members))
			checkManifest(t, export)
			var got []string
			for _, part := range export.Parts {
				names, rows := columns(t, export, part)
				got = append(got, fmt.Sprint(part.Kind, " ", names, " ", rows))
			}
			slices.Sort(got)
			if !slices.Equal(got, wanted) {
				t.Errorf("%s with %s: got %q, want %q", format, members, got, wanted)
			}
		}
		want(`"fields":["total","status"]`, "orders id,version,status,total 0")
		since := c.Head().FeedCursor
		c.Seed(3)
		remove(c, c.Create().ID)
		want(`"fields":["total","status"]`, "orders id,version,status,total 3")
		want(`"fields":["externalId","note"],"since":"`+since+`"`,
			"deletions id,version,externalId,deleted 1", "orders id,version,externalId,note 3")
	}
}

func TestAnIncrementalExportHasAPartOfEachKind(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	check := func(since string) {
		t.Helper()
		for _, options := range []string{`"compression":"gzip"`, `"compression":"zstd"`, `"compression":"none"`, `"format":"csv"`} {
			export := run(t, c, fmt.Sprintf(`{%s,"since":%q}`, options, since))
			checkManifest(t, export)
			if len(export.Parts) != 2 || export.Parts[0].Kind == export.Parts[1].Kind || export.Parts[1].Records != 0 {
				t.Fatalf("with %s, the parts are %+v", options, export.Parts)
			}
			if blank := download(t, export, export.Parts[1]); len(blank) > 0 != (export.Request.Format == contract.FormatCSV) {
				t.Errorf("with %s, the part without records holds %q", options, blank)
			}
		}
	}
	empty := c.Head().FeedCursor
	order := c.Create()
	check(empty)
	created := c.Head().FeedCursor
	remove(c, order.ID)
	check(created)
}

func TestAwkwardTextLeavesOneLineForEachOrder(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve(app.All).Caller("shop")
	create(t, c, contract.Order{
		Currency: "TRY", Note: awkwardText + "\r\n",
		Items: []contract.Item{{SKU: "A", Name: awkwardText, Quantity: 1, UnitPrice: "1"}},
	})
	export := run(t, c, "")
	data := download(t, export, export.Parts[0])
	// These are all the characters at which Python's splitlines splits.
	if at := bytes.IndexAny(data, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029"); at != len(data)-1 {
		t.Errorf("a line ends at byte %d of %q", at, data)
	}
	if order := parse[contract.Order](t, data); order.Note != awkwardText+"\r\n" || order.Items[0].Name != awkwardText {
		t.Errorf("the text came back as %q", order.Note)
	}
}

func TestCSVTextStaysTextWhileNegativeAmountsStayNumbers(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve(app.All).Caller("shop")
	texts := map[string]string{}
	for _, text := range []string{"=1+1", "+44 20", "-2", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1", `=A1,"x"`} {
		texts[create(t, c, contract.Order{
			ExternalID: text, CustomerID: text, Currency: "GBP", Note: text, ShippingAddress: contract.Address{City: text},
			Items: []contract.Item{
				{SKU: text, Name: text, Quantity: -2, UnitPrice: "1.5"},
				{SKU: text, Name: text, Quantity: 2, UnitPrice: "-1.5"},
			},
		}).ID] = text
	}
	for body, prefix := range map[string]string{`{"format":"csv"}`: "'", `{"format":"csv","escapeFormulas":false}`: ""} {
		export := run(t, c, body)
		_, rows := csvPart(t, export, export.Parts[0])
		if len(rows) != 2*len(texts) {
			t.Fatalf("got %d rows", len(rows))
		}
		for _, row := range rows {
			for _, column := range []string{"externalId", "customerId", "note", "shippingCity", "sku", "name"} {
				if want := prefix + strings.Replace(texts[row["id"]], "\r", "\r"+prefix, 1); row[column] != want {
					t.Errorf("%s: %s is %q, want %q", body, column, row[column], want)
				}
			}
			numbers := row["quantity"] + " " + row["unitPrice"]
			total := map[string]string{"1": "-6.00", "2": ""}[row["lineNumber"]]
			if numbers != "-2 1.50" && numbers != "2 -1.50" || row["lineTotal"] != "-3.00" || row["total"] != total {
				t.Errorf("%s: the amounts changed in %v", body, row)
			}
		}
	}
}

func TestAnOrderThatIsHugeAsCSVContinuesInFurtherParts(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartBytes = 1 << 20
	c := d.Serve(app.All).Caller("shop")
	c.Create()
	huge := create(t, c, contract.Order{
		Currency: "GBP", Note: strings.Repeat("n", 100_000),
		Items: slices.Repeat([]contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}}, 100),
	})
	c.Create()
	export := run(t, c, `{"format":"csv","compression":"none"}`)
	lines, others := 0, 0
	for _, part := range export.Parts {
		if part.Bytes > 1<<20+partfile.Overshoot+1000 {
			t.Errorf("%s has %d bytes", part.File, part.Bytes)
		}
		_, rows := csvPart(t, export, part)
		for _, row := range rows {
			if row["id"] != huge.ID {
				others++
				continue
			}
			lines++
			if row["lineNumber"] != strconv.Itoa(lines) {
				t.Fatalf("line %s follows line %d", row["lineNumber"], lines-1)
			}
		}
	}
	if lines != 100 || others != 2 || *export.RecordCount != 3 {
		t.Errorf("got %d lines of the huge order, %d others and %d records", lines, others, *export.RecordCount)
	}
}

package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/big"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

const awkwardText = "a\nb\u2028c\u2029d\u0085e\x00f\vg\fh\x1ci, \"😀\" שלום İıŞğ"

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
		ExternalID: "536365", Currency: "JPY", Note: awkwardText, DeliveryDate: "1969-12-30", CreatedAt: contract.NewTime(time.Unix(-500_000, 0)),
		Metadata: map[string]string{"b": "", "a": awkwardText, "metadata": `"metadata":`}, ShippingAddress: contract.Address{Line2: "x;y"},
		Items: []contract.Item{
			{SKU: "A", Name: awkwardText, Quantity: -3, UnitPrice: "0.001"}, {SKU: "A", Quantity: 2, UnitPrice: "-12345678901234567890123456789012.000001"},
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
	table, err := csv.NewReader(bytes.NewReader(download(t, export, part))).ReadAll()
	apptest.Must(t, err)
	for _, cells := range table[1:] {
		row := csvRow{}
		for i, name := range table[0] {
			row[name] = cells[i]
		}
		rows = append(rows, row)
	}
	return strings.Join(table[0], ","), rows
}

const csvHeader = "id,version,externalId,customerId,status,currency,lineNumber,sku,name,quantity,unitPrice,lineTotal,total," +
	"shippingName,shippingLine1,shippingLine2,shippingCity,shippingRegion,shippingPostalCode,shippingCountry," +
	"deliveryDate,note,metadata,approvedAt,paidAt,shippedAt,deliveredAt,cancelledAt,createdAt,updatedAt"

func orderOfRow(t *testing.T, row csvRow) contract.Order {
	order := contract.Order{
		ID: row["id"], Version: parse[int64](t, []byte(row["version"])), ExternalID: row["externalId"], CustomerID: row["customerId"],
		Status: contract.Status(row["status"]), Currency: row["currency"], Total: contract.Money(row["total"]), DeliveryDate: row["deliveryDate"], Note: row["note"],
		Items: []contract.Item{{SKU: row["sku"], Name: row["name"], Quantity: parse[int64](t, []byte(row["quantity"])), UnitPrice: contract.Money(row["unitPrice"])}},
		ShippingAddress: contract.Address{
			Name: row["shippingName"], Line1: row["shippingLine1"], Line2: row["shippingLine2"], City: row["shippingCity"],
			Region: row["shippingRegion"], PostalCode: row["shippingPostalCode"], Country: row["shippingCountry"],
		},
	}
	if row["metadata"] != "" {
		order.Metadata = parse[map[string]string](t, []byte(row["metadata"]))
	}
	for name, cell := range row {
		if at := order.TimeField(name); at != nil && cell != "" {
			*at = parse[contract.Time](t, []byte(strconv.Quote(cell)))
		}
	}
	return order
}

func TestEveryOrderCanBeRebuiltFromItsCSVRows(t *testing.T) {
	t.Parallel()
	c, want := variedShop(t)
	export := run(t, c, `{"format":"CSV"}`)
	checkManifest(t, export)
	got := map[string]contract.Order{}
	for _, part := range export.Parts {
		header, rows := csvPart(t, export, part)
		if header != csvHeader || !strings.HasSuffix(part.File, ".csv.gz") {
			t.Fatalf("%s has the header %s", part.File, header)
		}
		for _, row := range rows {
			order := orderOfRow(t, row)
			line := money.Line(order.Items[0])
			order.Items = append(got[order.ID].Items, order.Items...)
			if got[order.ID] = order; row["lineNumber"] != strconv.Itoa(len(order.Items)) || !line.Equal(decimal.RequireFromString(row["lineTotal"])) {
				t.Fatalf("wrong line number or total in %v", row)
			}
		}
	}
	wantEqualOrders(t, got, want)
}

func wantEqualOrders(t *testing.T, got, want map[string]contract.Order) {
	t.Helper()
	for id := range want {
		if !reflect.DeepEqual(got[id], want[id]) {
			t.Fatalf("got  %+v\nwant %+v", got[id], want[id])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d orders, want %d", len(got), len(want))
	}
}

type parquetOrder struct {
	ID         string `parquet:"id"`
	Version    int64  `parquet:"version"`
	ExternalID string `parquet:"externalId,optional"`
	CustomerID string `parquet:"customerId,optional"`
	Status     string `parquet:"status,optional"`
	Currency   string `parquet:"currency,optional"`
	Items      []struct {
		SKU       string   `parquet:"sku"`
		Name      string   `parquet:"name,optional"`
		Quantity  int64    `parquet:"quantity"`
		UnitPrice [16]byte `parquet:"unitPrice,decimal(6:38)"`
	} `parquet:"items,list"`
	Total   [16]byte `parquet:"total,decimal(6:38)"`
	Address *struct {
		Name       string `parquet:"name,optional"`
		Line1      string `parquet:"line1,optional"`
		Line2      string `parquet:"line2,optional"`
		City       string `parquet:"city,optional"`
		Region     string `parquet:"region,optional"`
		PostalCode string `parquet:"postalCode,optional"`
		Country    string `parquet:"country,optional"`
	} `parquet:"shippingAddress,optional"`
	DeliveryDate int32             `parquet:"deliveryDate,date,optional"`
	Note         string            `parquet:"note,optional"`
	Metadata     map[string]string `parquet:"metadata,optional"`
	ApprovedAt   int64             `parquet:"approvedAt,timestamp(millisecond),optional"`
	PaidAt       int64             `parquet:"paidAt,timestamp(millisecond),optional"`
	ShippedAt    int64             `parquet:"shippedAt,timestamp(millisecond),optional"`
	DeliveredAt  int64             `parquet:"deliveredAt,timestamp(millisecond),optional"`
	CancelledAt  int64             `parquet:"cancelledAt,timestamp(millisecond),optional"`
	CreatedAt    int64             `parquet:"createdAt,timestamp(millisecond),optional"`
	UpdatedAt    int64             `parquet:"updatedAt,timestamp(millisecond),optional"`
}

func (p parquetOrder) order() contract.Order {
	amount := func(data [16]byte) contract.Money {
		value := new(big.Int).SetBytes(data[:])
		if data[0] >= 0x80 {
			value.Sub(value, new(big.Int).Lsh(big.NewInt(1), 128))
		}
		return money.Format(contract.Money(decimal.NewFromBigInt(value, -6).String()), map[bool]int{false: 2}[p.Currency == "JPY"])
	}
	at := func(millis int64) (t contract.Time) {
		if millis != 0 {
			t = contract.NewTime(time.UnixMilli(millis))
		}
		return t
	}
	order := contract.Order{
		ID: p.ID, Version: p.Version, ExternalID: p.ExternalID, CustomerID: p.CustomerID, Status: contract.Status(p.Status), Currency: p.Currency,
		Total: amount(p.Total), Note: p.Note, ApprovedAt: at(p.ApprovedAt), PaidAt: at(p.PaidAt), ShippedAt: at(p.ShippedAt),
		DeliveredAt: at(p.DeliveredAt), CancelledAt: at(p.CancelledAt), CreatedAt: at(p.CreatedAt), UpdatedAt: at(p.UpdatedAt),
	}
	for _, item := range p.Items {
		order.Items = append(order.Items, contract.Item{SKU: item.SKU, Name: item.Name, Quantity: item.Quantity, UnitPrice: amount(item.UnitPrice)})
	}
	if p.Address != nil {
		order.ShippingAddress = contract.Address(*p.Address)
	}
	if len(p.Metadata) > 0 {
		order.Metadata = p.Metadata
	}
	if p.DeliveryDate != 0 {
		order.DeliveryDate = time.Unix(0, 0).UTC().AddDate(0, 0, int(p.DeliveryDate)).Format(time.DateOnly)
	}
	return order
}

func TestEveryOrderCanBeRebuiltFromParquet(t *testing.T) {
	t.Parallel()
	c, want := variedShop(t)
	for _, compression := range []string{"gzip", "zstd", "none"} {
		export := run(t, c, fmt.Sprintf(`{"format":"parquet","compression":%q}`, compression))
		checkManifest(t, export)
		got := map[string]contract.Order{}
		for _, part := range export.Parts {
			rows, err := parquet.Read[parquetOrder](bytes.NewReader(download(t, export, part)), part.Bytes)
			apptest.Must(t, err)
			for _, row := range rows {
				got[row.ID] = row.order()
			}
		}
		wantEqualOrders(t, got, want)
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
			if slices.Sort(got); !slices.Equal(got, wanted) {
				t.Errorf("%s with %s: got %q, want %q", format, members, got, wanted)
			}
		}
		want(`"fields":["total","status"]`, "orders id,version,status,total 0")
		since := c.Head().FeedCursor
		c.Seed(3)
		remove(c, c.Create().ID)
		want(`"fields":["total","status"]`, "orders id,version,status,total 3")
		want(`"fields":["externalId","note"],"since":"`+since+`"`, "deletions id,version,externalId,deleted 1", "orders id,version,externalId,note 3")
	}
}

func TestAwkwardTextLeavesOneLineForEachOrder(t *testing.T) {
	t.Parallel()
	c := apptest.NewDeployment(t).Serve(app.All).Caller("shop")
	create(t, c, contract.Order{Currency: "TRY", Note: awkwardText + "\r\n", Items: []contract.Item{{SKU: "A", Name: awkwardText, Quantity: 1, UnitPrice: "1"}}})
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
			Items: []contract.Item{{SKU: text, Name: text, Quantity: -2, UnitPrice: "1.5"}, {SKU: text, Name: text, Quantity: 2, UnitPrice: "-1.5"}},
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
			if numbers := row["quantity"] + " " + row["unitPrice"]; numbers != "-2 1.50" && numbers != "2 -1.50" || row["lineTotal"] != "-3.00" || row["total"] != "-6.00" {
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
		Currency: "GBP", Note: strings.Repeat("n", 100_000), Items: slices.Repeat([]contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1"}}, 100),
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
			} else if lines++; row["lineNumber"] != strconv.Itoa(lines) {
				t.Fatalf("line %s follows line %d", row["lineNumber"], lines-1)
			}
		}
	}
	if lines != 100 || others != 2 || *export.RecordCount != 3 {
		t.Errorf("got %d lines of the huge order, %d others and %d records", lines, others, *export.RecordCount)
	}
}

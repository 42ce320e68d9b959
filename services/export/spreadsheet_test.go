package export_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/order/ordertest"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// onlyTable reads the one file of an export: the CSV, or the workbook's sheet of orders.
func onlyTable(t *testing.T, export contract.Export) [][]string {
	t.Helper()
	if len(export.Parts) != 1 || export.Parts[0].File != "orders-00000."+string(export.Request.Format) {
		t.Fatalf("the parts are %+v", export.Parts)
	}
	data := download(t, export, export.Parts[0])
	if export.Request.Format == contract.FormatCSV {
		return ordertest.Cells(t, data)
	}
	book, err := excelize.OpenReader(bytes.NewReader(data))
	apptest.Must(t, err)
	rows, err := book.GetRows("Orders")
	apptest.Must(t, err)
	return rows
}

func TestOneFileHasEachSelectedOrderOnceAndItsTotalsSumRight(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders, d.Config.Export.PartBytes = 8, 1000
	c := d.Serve(app.All).Caller("shop")
	c.Seed(150)
	paidAt := func(at string) contract.Order {
		return c.Create(`"email":"Zoë@example.com","createdAt":"2020-11-01","paidAt":"` + at + `"`)
	}
	early := paidAt("2020-11-30T23:59:59.999Z")
	first, last := paidAt("2020-12-01T00:00:00Z"), paidAt("2020-12-31T23:59:59.999Z")
	paidAt("2021-01-01T00:00:00Z")
	c.Do(http.MethodPost, "/v1/orders/"+first.ID+"/shipment", "").Want(http.StatusOK)
	var orders []contract.Order
	for _, record := range listed(t, c, "") {
		orders = append(orders, parse[contract.Order](t, []byte(record)))
	}
	sku := orders[0].Items[0].SKU

	for filter, selects := range map[string]func(contract.Order) bool{
		`{}`: func(contract.Order) bool { return true },
		`{"paidFrom":"2020-12-01","paidTo":"2020-12-31"}`: func(o contract.Order) bool { return o.ID == first.ID || o.ID == last.ID },
		`{"paidFrom":"2020-12-01T00:00:00+01:00","paidTo":"2021-01-01T00:00:00+01:00"}`: func(o contract.Order) bool {
			return o.ID == early.ID || o.ID == first.ID
		},
		`{"email":"ZOË@EXAMPLE.COM"}`: func(o contract.Order) bool { return o.Email == first.Email },
		`{"sku":"none"}`:              func(contract.Order) bool { return false },
		`{"sku":"` + sku + `"}`: func(o contract.Order) bool {
			return slices.ContainsFunc(o.Items, func(item contract.Item) bool { return item.SKU == sku })
		},
	} {
		var wantIDs []string
		var wantSum decimal.Decimal
		for _, order := range orders {
			if selects(order) {
				wantIDs, wantSum = append(wantIDs, order.ID), wantSum.Add(decimal.RequireFromString(string(order.Total)))
			}
		}
		slices.Sort(wantIDs)
		for _, kind := range []string{`"xlsx"`, `"csv","singleFile":true`, `"csv","singleFile":true,"rows":"orders"`} {
			export := run(t, c, fmt.Sprintf(`{"format":%s,"filter":%s}`, kind, filter))
			table := onlyTable(t, export)
			var ids []string
			var sum decimal.Decimal
			for _, row := range table[1:] {
				total := row[slices.Index(table[0], "total")]
				if total != "" || export.Request.Rows != contract.RowsItems {
					ids, sum = append(ids, row[0]), sum.Add(decimal.RequireFromString(total))
				}
			}
			if !slices.Equal(ids, wantIDs) || !sum.Equal(wantSum) || *export.RecordCount != int64(len(wantIDs)) {
				t.Errorf("%s with %s has %d orders worth %s, want %d worth %s", kind, filter, len(ids), sum, len(wantIDs), wantSum)
			}
		}
	}
}

func TestOnlyCSVForSpreadsheetsHasAByteOrderMarkAndTheManifestSaysSo(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	c.Create()
	for body, want := range map[string]bool{`{"format":"csv"}`: true, `{"format":"csv","escapeFormulas":false}`: false, `{}`: false} {
		export := run(t, c, body)
		manifest := checkManifest(t, export)
		has := bytes.HasPrefix(download(t, export, export.Parts[0]), []byte(tabular.ByteOrderMark))
		escapes := manifest.Request.EscapeFormulas != nil && *manifest.Request.EscapeFormulas
		if has != want || manifest.ByteOrderMark != want || escapes != want {
			t.Errorf("%s: the file has a mark: %v; the manifest is %+v", body, has, manifest)
		}
	}
}

func TestAWorkbookNamesTheValueThatACellCannotHold(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	long := c.Create(`"note":"` + strings.Repeat("n", 32_768) + `"`)
	exact := create(t, c, contract.Order{
		Currency: "EUR", Items: []contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "12345678901234.56"}},
	})
	for field, cause := range map[string]string{
		"note": "note of the order " + long.ID, "items": "unitPrice of the order " + exact.ID, "total": "15 digits",
	} {
		export := await(t, c, start(c, `{"format":"xlsx","fields":["`+field+`"]}`).ID, contract.ExportFailed)
		if export.Error.Code != contract.CodeExportTooLarge || !strings.Contains(export.Error.Message, cause) {
			t.Errorf("with %s: %+v", field, export.Error)
		}
	}
	if table := onlyTable(t, run(t, c, `{"format":"xlsx","fields":["status"]}`)); len(table) != 3 {
		t.Errorf("without those fields, the sheet is %q", table)
	}
}

func TestOptionsThatCannotBeFollowedAreRefused(t *testing.T) {
	t.Parallel()
	c := apptest.Start(t)
	since := `"since":"` + c.Head().FeedCursor + `"`
	for body, field := range map[string]string{
		`{"rows":"orders"}`:                                          "rows",
		`{"format":"csv","rows":"lines"}`:                            "rows",
		`{"format":"xlsx","compression":"gzip"}`:                     "compression",
		`{"format":"xlsx",` + since + `}`:                            "since",
		`{"singleFile":true,` + since + `}`:                          "since",
		`{"filter":{"sku":""}}`:                                      "filter.sku",
		`{"filter":{"email":null}}`:                                  "filter.email",
		`{"filter":{"paidFrom":"2027-02-01","paidTo":"2027-01-01"}}`: "filter.paidTo",
	} {
		details := c.Do(http.MethodPost, "/v1/exports", body).WantError(contract.CodeValidationFailed).Details
		if len(details) != 1 || details[0].Field != field {
			t.Errorf("%s: got %+v", body, details)
		}
	}
}

func TestATableThatTheFirstReleaseBeganGetsNoPartWithOtherColumns(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders, d.Config.Export.RunningLimit = 4, 1
	uploads := newGate(t, d)
	c := d.Serve(app.All).Caller("shop")
	c.Seed(20)
	begun, queued := start(c, `{"format":"csv"}`).ID, start(c, `{"format":"csv"}`).ID
	uploads.allow(1)
	awaitParts(t, c, begun, 1)
	c.Stop()
	_, err := d.DB().Collection("exports").UpdateMany(t.Context(), bson.M{}, bson.M{"$unset": bson.M{"formatVersion": ""}})
	apptest.Must(t, err)
	uploads.open()

	c = c.At(d.Serve("export"))
	failed := await(t, c, begun, contract.ExportFailed)
	if !strings.Contains(failed.Error.Message, "upgraded") || failed.Progress.PartsDone != 1 {
		t.Errorf("it failed with %+v after %+v", failed.Error, failed.Progress)
	}
	await(t, c, queued, contract.ExportCompleted)
}

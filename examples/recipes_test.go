//go:build examples

package examples_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// awkwardTexts are taken for something else by a reader that guesses, or by a writer that forgets to escape.
var awkwardTexts = []string{
	"007", "1e5", "NA", "null", "TRUE", "2024-01-02", "=1+1", "'quoted", " padded ", "Münster 😀 שלום", "\uFEFFmark",
	"a\r\nb\rc\n\n#d\n", `"a","b";\`, "<b>&amp;]]>", "_x0041_ _x0041_x0042_", "\x01\v\x1f\x7f\u0085\u2028\uFFFF", "\ttab",
}

// fitting is the customer whose orders a workbook can hold.
const fitting = "007"

func createAwkwardOrders(t *testing.T, c *apptest.Caller) {
	create := func(order contract.Order) {
		t.Helper()
		order.Currency = "EUR"
		body, err := json.Marshal(order)
		apptest.Must(t, err)
		c.Do(http.MethodPost, "/v1/orders", string(body)).Want(http.StatusCreated)
	}
	for _, text := range awkwardTexts {
		create(contract.Order{
			ExternalID: text, CustomerID: fitting, Note: text, Metadata: map[string]string{text: text, "a": "", "A": "1"},
			ShippingAddress: contract.Address{PostalCode: text}, TaxIncluded: true, DeliveryDate: "9999-12-31",
			Items: []contract.Item{
				{SKU: text, Name: text, Quantity: 3, UnitPrice: "99999999.999999", Tax: "0.1", TaxRate: "0.19"},
				{Name: text, Quantity: -1, UnitPrice: "0.000001", Metadata: map[string]string{"size": text}},
			},
			Charges:  []contract.Charge{{Type: contract.ChargeShipping, Name: text, Amount: "4.90"}},
			Payments: []contract.OrderPayment{{Amount: "5", Reference: text}},
			Refunds: []contract.OrderRefund{
				{Amount: "1.5", Reason: text, Items: []contract.LineQuantity{{Line: 1, Quantity: 1}}}, {Amount: "0.25"},
			},
		})
	}
	c.Create(`"customerId":"`+fitting+`"`, `"createdAt":"1066-10-14T09:00:00.001Z"`, `"note":"`+strings.Repeat("é", 32_767)+`"`)
	c.Create(`"note":"` + strings.Repeat("n", 500_000) + `"`)
	c.Create(`"metadata":{"quotes":"` + strings.Repeat(`\"`, 250_000) + `"}`)
	create(contract.Order{Items: []contract.Item{
		{SKU: "A", Quantity: 1, UnitPrice: "12345678901234567890123456789012.000001"},
		{SKU: "B", Quantity: 1<<53 - 1, UnitPrice: "0.01"},
	}})
}

// saveExports downloads an export for each request, into the folder of its name under dir. It puts the tenant's orders,
// as the list gives them, beside each.
func saveExports(t *testing.T, c *apptest.Caller, dir string, requests map[string]string) (feedCursor string) {
	t.Helper()
	orders := c.Get("/v1/orders?limit=1000").Want(http.StatusOK).Body
	for name, request := range requests {
		export := apptest.Decode[contract.Export](c.Do(http.MethodPost, "/v1/exports", request).Want(http.StatusAccepted))
		_, err := c.SDK.DownloadExport(t.Context(), export.ID, filepath.Join(dir, name), client.DownloadOptions{})
		apptest.Must(t, err)
		apptest.Must(t, os.WriteFile(filepath.Join(dir, name, "wanted.json"), orders, 0o600))
		feedCursor = export.FeedCursor
	}
	return feedCursor
}

func TestTheRecipesInTheDocsAndOpenpyxlReadAwkwardOrdersExactly(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 24
	c, dir := d.Serve(app.All).Caller("shop"), t.TempDir()
	const exactCSV = `"format":"csv","escapeFormulas":false`
	usual := map[string]string{"jsonl": `{}`, "csv": `{` + exactCSV + `}`, "parquet": `{"format":"parquet"}`}
	saveExports(t, c, filepath.Join(dir, "load/empty"), usual)

	ids := c.Seed(20)
	createAwkwardOrders(t, c)
	cursor := saveExports(t, c, filepath.Join(dir, "load/full"), usual)
	saveExports(t, c, filepath.Join(dir, "load/options"), map[string]string{
		"jsonl":    `{"compression":"none","fields":["note"]}`,
		"csv":      `{` + exactCSV + `,"compression":"none","fields":["total","items"],"rows":"orders"}`,
		"csv-mark": `{"format":"csv","fields":["total"],"rows":"orders"}`,
		"csv-rows": `{` + exactCSV + `,"singleFile":true,"rows":"orders"}`,
		"parquet":  `{"format":"parquet","compression":"zstd","singleFile":true}`,
	})
	saveExports(t, c, dir, map[string]string{"workbook": `{"format":"xlsx","filter":{"customerId":"` + fitting + `"}}`})

	edit := func(id string) { c.Do(http.MethodPatch, "/v1/orders/"+id, `{"note":"changed"}`).Want(http.StatusOK) }
	remove := func(id string) { c.Do(http.MethodDelete, "/v1/orders/"+id, "").Want(http.StatusNoContent) }
	for step, change := range []func(){
		func() {},
		func() { edit(ids[0]) },
		func() { remove(ids[1]) },
		func() {
			edit(ids[2])
			remove(ids[0])
			remove(c.Create().ID)
			c.Create()
		},
	} {
		change()
		request := fmt.Sprintf(`{"format":"parquet","since":%q}`, cursor)
		cursor = saveExports(t, c, filepath.Join(dir, "merge", fmt.Sprint(step)), map[string]string{"changes": request})
	}
	run(t, ".", nil, teststack.Python(t), "-I", "testdata/read_exports.py", "../docs/loading-exports.md", dir)
}

//go:build browser

package console_test

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func exportsOf(c *apptest.Caller) []contract.Export {
	return apptest.Decode[contract.Page[contract.Export]](c.Get("/v1/exports").Want(http.StatusOK)).Items
}

func TestASpreadsheetOfAMonthsPaidOrdersIsOneFileWithThoseShippedSince(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	deployment.Config.Export.PartOrders = 1
	c := deployment.Serve(app.All).Caller("shop")
	c.Create(`"externalId":"paid"`, `"createdAt":"2024-02-20"`, `"paidAt":"2024-03-01"`, `"note":"=1+1"`)
	c.Create(`"externalId":"shipped-since"`, `"createdAt":"2024-03-30"`, `"paidAt":"2024-03-31T23:00:00Z"`, `"shippedAt":"2024-04-02"`)
	c.Create(`"externalId":"paid-later"`, `"createdAt":"2024-03-30"`, `"paidAt":"2024-04-01"`)
	c.Create(`"externalId":"unpaid"`, `"createdAt":"2024-03-10"`)
	page := signedIn(t, c)
	const march = "Orders paid from 1 Mar 2024 through 31 Mar 2024"

	page.press("Exports")
	page.choose("which", "Paid")
	page.fill("from", "2024-04-15")
	page.fill("through", "2024-03-31")
	page.press("Start export")
	page.sees("[role=alert]", "The last day is before the first day.")
	page.fill("from", "2024-03-01")
	page.choose("sheet", "CSV. A row for each order")
	page.sees(".summary", march)
	page.fitsAPhone()
	page.press("Start export")
	page.sees(".download", "2 orders in one file")
	page.sees("pre", "read_csv(")
	page.fitsAPhone()
	page.press("Download")
	file := string(page.saved("orders-00000.csv"))
	if !strings.Contains(file, ",shipped-since,") || !strings.Contains(file, ",'=1+1,") || strings.Count(file, "\n") != 3 {
		t.Errorf("got:\n%s", file)
	}

	page.press("Exports")
	page.sees("tbody", march)
	page.choose("which", "Paid")
	page.press("Start export")
	page.sees(".download", "3 orders in one file")
	page.press("Download")
	if got := sha256.Sum256(page.saved("orders-00000.xlsx")); hex.EncodeToString(got[:]) != exportsOf(c)[0].Parts[0].SHA256 {
		t.Error("the workbook is not the export's")
	}
	page.confirm("Delete", "Delete export")
	page.sees(".toast", "Deleted the export")
	page.lists(orderNames, march+", whatever their status since")

	c.Do(http.MethodPost, "/v1/orders", `{"currency":"GBP","items":[{"sku":"A","quantity":1,"unitPrice":"9007199254740993.01"}]}`).
		Want(http.StatusCreated)
	page.press("Start export")
	page.sees(".notice", "keeps of a number. Choose fewer orders, or export files for a program")
}

func TestAWriteWhoseAnswerWasLostIsNotDoneTwiceAndAnExportCanBeCancelled(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	// Thousands of parts, one at a time, keep the export running until it is cancelled.
	deployment.Config.Export.PartOrders = 1
	deployment.Config.Export.Workers = 1
	c := deployment.Serve(app.All).Caller("shop")
	c.Seed(5000)
	var lost atomic.Bool
	page := signedInThrough(t, c, func(response *http.Response) {
		if response.Request.Method == http.MethodPost && !lost.Swap(true) {
			response.StatusCode = http.StatusBadGateway
		}
	})
	page.press("Exports")
	page.tick("Files for a program")
	page.tick("In one file")
	page.press("Start export")
	page.sees("[role=alert]", "502")
	page.press("Start export")
	page.until(`document.querySelector(".map .ready") && document.querySelector(".map .pending")`)
	page.confirm("Cancel export", "Cancel export")
	page.sees("h1", "Cancelled")
	page.sees(".legend", "not written")
	page.until(`!document.querySelector("pre, .download")`)
	if jobs := exportsOf(c); len(jobs) != 1 {
		t.Errorf("%d exports were started", len(jobs))
	}
}

package main

import (
	"os"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestANightlyExportTakesItsUnchangedPartsFromTheFolderBefore(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.Export.PartOrders = 20
	api := d.Serve(app.All).Caller("shop")
	api.Seed(50)
	sh := newShell(t, "ORDERFEED_URL="+api.URL, "ORDERFEED_API_KEY="+api.Key)
	first := exported(sh.start("export", "--out", "monday", "--reuse", "sunday").exits(0, "sunday holds no finished export"))
	api.Create()
	second := exported(sh.start("export", "--out", "tuesday", "--reuse", "monday").exits(0))
	equal(t, "the parts copied", second.PartsCopied, first.Parts-1)

	apptest.Must(t, os.RemoveAll(sh.path("monday")))
	imported(sh.with("ORDERFEED_API_KEY="+api.Server.Caller("other").Key).start("import", "tuesday").exits(0), 51, 0, 0)
	sh.start("export", "--out", "orders.csv", "--reuse", "tuesday").exits(exitUsage, "--reuse needs a folder")
}

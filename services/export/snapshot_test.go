package export_test

import (
	"fmt"
	"testing"

	"github.com/orderfeed/orderfeed/internal/app"
	"github.com/orderfeed/orderfeed/internal/apptest"
	"github.com/orderfeed/orderfeed/internal/objectstore"
)

func TestAnExportHoldsTheBytesOfTheListThroughEitherDriverAndEachCompression(t *testing.T) {
	t.Parallel()
	for _, driver := range []string{objectstore.DriverAWS, objectstore.DriverMinio} {
		t.Run(driver, func(t *testing.T) {
			t.Parallel()
			d := apptest.NewDeployment(t)
			d.Config.S3.Driver, d.Config.Export.PartOrders, d.Config.Export.PartBytes = driver, 400, 50_000
			c := d.Serve(app.All).Caller("shop")
			c.Seed(900)
			want, head := listed(t, c, ""), c.Head()
			for _, compression := range []string{"gzip", "ZSTD", "none"} {
				export := run(t, c, fmt.Sprintf(`{"compression":%q}`, compression))
				wantOrders(t, export, want)
				if export.State != head.State || export.FeedCursor != head.FeedCursor || len(export.Parts) < 4 {
					t.Errorf("got %+v at %+v", export, head)
				}
			}
		})
	}
}

package export_test

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// S3 signs a link for one method, so it refuses a HEAD. DuckDB gives up only on 404 or 301. After any other refusal it
// reads two bytes, takes the file's size from that answer, and goes on in ranges, starting with a Parquet file's end.
func TestALinkServesTheRequestsWithWhichDuckDBOpensAFile(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Serve("orders").Caller("shop").Seed(50)
	for _, driver := range []string{objectstore.DriverAWS, objectstore.DriverMinio} {
		d.Config.S3.Driver = driver
		part := run(t, d.Serve("export").Caller("shop"), `{"format":"parquet"}`).Parts[0]
		_, whole := fetch(t, part.URL)

		head, err := http.Head(part.URL)
		apptest.Must(t, err)
		head.Body.Close()
		if head.StatusCode != http.StatusForbidden && head.ContentLength != part.Bytes {
			t.Errorf("%s: HEAD got %d with the length %d", driver, head.StatusCode, head.ContentLength)
		}
		for _, span := range [][2]int64{{0, 1}, {part.Bytes - 8, part.Bytes - 1}, {4, part.Bytes / 2}} {
			response, body := fetch(t, part.URL, "Range", fmt.Sprintf("bytes=%d-%d", span[0], span[1]))
			got, want := response.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-%d/%d", span[0], span[1], part.Bytes)
			if response.StatusCode != http.StatusPartialContent || got != want || !bytes.Equal(body, whole[span[0]:span[1]+1]) {
				t.Errorf("%s: got %d with %q and %d bytes, want %q", driver, response.StatusCode, got, len(body), want)
			}
		}
	}
}

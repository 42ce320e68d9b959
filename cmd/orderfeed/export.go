package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/exportdir"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type exportCommand struct {
	Out string `required:"" short:"o" placeholder:"DIR" help:"Local folder for the parts and manifest.json."`
	ID  string `placeholder:"ID" help:"Download this existing export instead of starting one."`

	Format         contract.ExportFormat `placeholder:"jsonl|csv|parquet" help:"The default is jsonl."`
	Compression    contract.Compression  `placeholder:"gzip|zstd|none" help:"The default is gzip."`
	Fields         []string              `placeholder:"FIELD" help:"Only these fields, with id and version."`
	Since          string                `placeholder:"CURSOR" help:"Only the orders changed after this feed cursor, with tombstones."`
	AsOf           string                `placeholder:"CURSOR" help:"Take the snapshot at this feed cursor instead of now."`
	CallbackURL    string                `placeholder:"URL" help:"Where the server sends a signed webhook when the export ends."`
	Timeout        time.Duration         `placeholder:"DURATION" help:"How long the server may take, such as 90s. The default is 1h."`
	EscapeFormulas *bool                 `negatable:"" help:"In CSV, keep text that a spreadsheet would run as text. On by default."`
	Parallel       uint8                 `default:"4" help:"How many parts to download at once."`

	Filter     `embed:""`
	Connection `embed:""`
}

// exportResult leaves out the export's links, which are credentials.
type exportResult struct {
	ID           string                `json:"id"`
	Status       contract.ExportStatus `json:"status"`
	Dir          string                `json:"dir"`
	Parts        int                   `json:"parts"`
	RecordCount  int64                 `json:"recordCount"`
	DeletedCount *int64                `json:"deletedCount"`
	Digest       *contract.Digest      `json:"digest"`
	Sequence     int64                 `json:"sequence"`
	FeedCursor   string                `json:"feedCursor"`
}

func (*exportCommand) Help() string {
	return `Every part's hash is checked, and manifest.json appears last.
After Ctrl-C, the same command goes on where it stopped. Examples:

	orderfeed export --out snapshot
	orderfeed export --out january --format csv --from-date 2024-01-01 --to-date 2024-01-31
	orderfeed export --out delta --since "$(jq -r .feedCursor snapshot/manifest.json)"`
}

func (c *exportCommand) request() contract.ExportRequest {
	return contract.ExportRequest{
		Format: c.Format, Compression: c.Compression, Fields: c.Fields, Since: c.Since, AsOf: c.AsOf,
		Filter: contract.ExportFilter{
			Status: strings.Join(c.Status, ","), CustomerID: c.CustomerID, FromDate: c.FromDate, ToDate: c.ToDate,
		},
		CallbackURL: c.CallbackURL, TimeoutSeconds: int(math.Ceil(c.Timeout.Seconds())), EscapeFormulas: c.EscapeFormulas,
	}
}

func (c *exportCommand) Validate() error {
	if !isLocalPath(c.Out) {
		return errors.New("--out takes the path of a local folder, not a URL or -; export first, and then copy the folder")
	}
	if c.ID != "" && !reflect.ValueOf(c.request()).IsZero() {
		return errors.New("--id downloads an export as it is, and takes no options that would shape a new one")
	}
	return nil
}

func (c *exportCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) (err error) {
	began, id := time.Now(), c.ID
	unlock, err := exportdir.Lock(c.Out)
	if err != nil {
		return err
	}
	defer unlock()
	if id == "" {
		id, err = exportdir.Choose(ctx, api, c.Out, c.request(), out.Notef)
		if err != nil {
			return err
		}
	}
	export, err := c.download(ctx, api, id, out)
	// The same command would meet a lost or damaged file again on every run.
	if c.ID == "" && (errors.Is(err, client.ErrFileLost) || errors.Is(err, client.ErrCorrupt)) {
		out.Notef("Export %s cannot be finished (%s); starting over.", id, err)
		id, err = exportdir.StartOver(ctx, api, c.Out, c.request())
		if err != nil {
			return err
		}
		export, err = c.download(ctx, api, id, out)
	}
	if err != nil {
		if ctx.Err() != nil || client.IsTemporary(err) {
			out.Notef("Run the same command again to go on with %s.", id)
		}
		return err
	}
	return c.show(out, export, began)
}

func (c *exportCommand) download(
	ctx context.Context, api *client.Client, id string, out *terminal.Terminal,
) (contract.Export, error) {
	bar := out.Bar("Exporting")
	defer bar.Close()
	progress := func(p client.DownloadProgress) {
		text := fmt.Sprintf("%d of %d parts, %.1f MB", p.Parts, p.PartsTotal, float64(p.Bytes)/1e6)
		bar.Set(int64(p.Parts), int64(p.PartsTotal), text)
	}
	return api.DownloadExport(ctx, id, c.Out, client.DownloadOptions{Parallel: int(c.Parallel), Progress: progress})
}

func (c *exportCommand) show(out *terminal.Terminal, export contract.Export, began time.Time) error {
	if !out.Tables {
		return out.JSON(exportResult{
			ID: export.ID, Status: export.Status, Dir: c.Out, Parts: len(export.Parts),
			RecordCount: *export.RecordCount, DeletedCount: export.DeletedCount, Digest: export.Digest,
			Sequence: export.Sequence, FeedCursor: export.FeedCursor,
		})
	}
	saved := counted(*export.RecordCount, "order")
	if export.Request.Since != "" {
		saved += " and " + counted(*export.DeletedCount, "deletion")
	}
	out.Printf("Saved %s to %s in %s (sequence %d, digest %s).", saved, c.Out, since(began), export.Sequence, export.Digest)
	out.Printf("Changes after them: orderfeed changes --cursor=%s", export.FeedCursor)
	return nil
}

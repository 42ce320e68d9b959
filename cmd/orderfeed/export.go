package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/exportfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type exportCommand struct {
	Out   string `required:"" short:"o" placeholder:"PATH" help:"A folder, a file (.xlsx, .csv, .jsonl, .parquet), or - for standard output."`
	ID    string `placeholder:"ID" help:"Download this existing export instead of starting one."`
	Reuse string `placeholder:"DIR" help:"Copy unchanged parts from this earlier export's folder instead of downloading them."`

	Format         contract.ExportFormat `placeholder:"jsonl|csv|parquet|xlsx" help:"The default is jsonl, or what the file's name says."`
	Compression    contract.Compression  `placeholder:"gzip|zstd|none" help:"The default is gzip for a folder."`
	Rows           contract.ExportRows   `placeholder:"items|orders" help:"What a row of CSV stands for. The default is items."`
	Fields         []string              `placeholder:"FIELD" help:"Only these fields, with id and version."`
	Since          string                `placeholder:"CURSOR" help:"Only the orders changed after this feed cursor, with tombstones."`
	AsOf           string                `placeholder:"CURSOR" help:"Take the snapshot at this feed cursor instead of now."`
	CallbackURL    string                `placeholder:"URL" help:"Where the server sends a signed webhook when the export ends."`
	Timeout        time.Duration         `placeholder:"DURATION" help:"How long the server may take, such as 90s. The default is 1h."`
	EscapeFormulas *bool                 `negatable:"" help:"Write CSV for spreadsheets, which is the default, or exact for programs."`
	Parallel       uint8                 `default:"4" help:"How many parts to download at once."`

	Filter   `embed:""`
	PaidFrom string `group:"Filters" placeholder:"TIME" help:"Paid at or after this date or RFC 3339 time."`
	PaidTo   string `group:"Filters" placeholder:"TIME" help:"Paid before this time, or on or before this date."`
	Email    string `group:"Filters" placeholder:"ADDRESS" help:"Orders with this email address, in any letter case."`
	SKU      string `group:"Filters" placeholder:"SKU" help:"Orders with such an item."`
	Timezone string `group:"Filters" placeholder:"ZONE" help:"The zone whose days the dates mean, such as Europe/Berlin. The default is UTC."`

	Connection `embed:""`

	// file is nil if Out is a folder.
	file *exportfile.Target
	// partsCopied counts what the download took from Reuse.
	partsCopied int
}

// exportResult leaves out the export's links, which are credentials.
type exportResult struct {
	ID           string                `json:"id"`
	Status       contract.ExportStatus `json:"status"`
	Dir          string                `json:"dir,omitempty"`
	File         string                `json:"file,omitempty"`
	Parts        int                   `json:"parts"`
	PartsCopied  int                   `json:"partsCopied,omitempty"`
	RecordCount  int64                 `json:"recordCount"`
	DeletedCount *int64                `json:"deletedCount"`
	Digest       *contract.Digest      `json:"digest"`
	Sequence     int64                 `json:"sequence"`
	FeedCursor   string                `json:"feedCursor"`
}

func (*exportCommand) Help() string {
	return `Every part's hash is checked. A single file appears only when it is whole.
A folder gets the parts and then manifest.json; after Ctrl-C, the same command goes on where it stopped. Examples:

	orderfeed export --out snapshot
	orderfeed export --out tuesday --reuse monday
	orderfeed export --out december.xlsx --paid-from 2024-12-01 --paid-to 2024-12-31
	orderfeed export --out orders.csv --rows orders
	orderfeed export --out - | jq .total
	orderfeed export --out delta --since "$(jq -r .feedCursor snapshot/manifest.json)"`
}

func (c *exportCommand) request() contract.ExportRequest {
	return contract.ExportRequest{
		Format: c.Format, Compression: c.Compression, Rows: c.Rows, Fields: c.Fields, Since: c.Since, AsOf: c.AsOf,
		Filter: contract.ExportFilter{
			Status: strings.Join(c.Status, ","), CustomerID: c.CustomerID, FromDate: c.FromDate, ToDate: c.ToDate,
			PaidFrom: c.PaidFrom, PaidTo: c.PaidTo, Email: c.Email, SKU: c.SKU,
		},
		// Only the server can make one file of Parquet. Parts of text are joined here, at any size.
		SingleFile:  c.file != nil && c.Format == contract.FormatParquet,
		CallbackURL: c.CallbackURL, TimeoutSeconds: int(math.Ceil(c.Timeout.Seconds())), EscapeFormulas: c.EscapeFormulas,
	}
}

func (c *exportCommand) Validate() (err error) {
	if c.Out != exportfile.StandardOutput && !isLocalPath(c.Out) {
		return errors.New("--out takes the path of a local folder or file, not a URL; export first, and then copy the result")
	}
	if c.ID != "" && !reflect.ValueOf(c.request()).IsZero() {
		return errors.New("--id downloads an export as it is, and takes no options that would shape a new one")
	}
	if err := c.applyTimezone(); err != nil {
		return err
	}
	c.file, err = exportfile.Parse(c.Out, c.Format, c.Compression)
	if c.file != nil && c.Reuse != "" {
		return errors.New("--reuse needs a folder as --out, not a single file")
	}
	if c.file == nil || c.ID != "" {
		return err
	}
	c.Format = cmp.Or(c.file.Format, contract.FormatJSONL)
	return c.file.Check(c.request())
}

func (c *exportCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	began, save := time.Now(), c.saveFolder
	if c.file != nil {
		save = c.saveFile
	}
	export, err := save(ctx, api, out)
	if err != nil {
		return err
	}
	noteMissingPaidAt(ctx, api, export.Request.Filter, out)
	return c.show(out, export, began)
}

func (c *exportCommand) download(
	ctx context.Context, api *client.Client, id, dir string, out *terminal.Terminal,
) (contract.Export, error) {
	bar := out.Bar("Exporting")
	defer bar.Close()
	progress := func(p client.DownloadProgress) {
		text := fmt.Sprintf("%d of %d parts, %.1f MB", p.Parts, p.PartsTotal, float64(p.Bytes)/1e6)
		bar.Set(int64(p.Parts), int64(p.PartsTotal), text)
		c.partsCopied = p.PartsCopied
	}
	return api.DownloadExport(ctx, id, dir, client.DownloadOptions{Parallel: int(c.Parallel), Reuse: c.Reuse, Progress: progress})
}

func (c *exportCommand) show(out *terminal.Terminal, export contract.Export, began time.Time) error {
	say, place := out.Printf, c.Out
	if c.Out == exportfile.StandardOutput {
		say, place = out.Notef, "standard output"
	} else if !out.Tables {
		return out.JSON(c.result(export))
	}
	saved := counted(*export.RecordCount, "order")
	if export.Request.Since != "" {
		saved += " and " + counted(*export.DeletedCount, "deletion")
	}
	say("Saved %s to %s in %s (sequence %d, digest %s).", saved, place, since(began), export.Sequence, export.Digest)
	if c.partsCopied > 0 {
		say("Copied %d of %s from %s.", c.partsCopied, counted(int64(len(export.Parts)), "part"), c.Reuse)
	}
	say("Changes after them: orderfeed changes --cursor=%s", export.FeedCursor)
	return nil
}

func (c *exportCommand) result(export contract.Export) exportResult {
	result := exportResult{
		ID: export.ID, Status: export.Status, Dir: c.Out, Parts: len(export.Parts), PartsCopied: c.partsCopied,
		RecordCount: *export.RecordCount, DeletedCount: export.DeletedCount, Digest: export.Digest,
		Sequence: export.Sequence, FeedCursor: export.FeedCursor,
	}
	if c.file != nil {
		result.Dir, result.File = "", c.Out
	}
	return result
}

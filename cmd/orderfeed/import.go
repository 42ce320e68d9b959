package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
)

type importCommand struct {
	Files []string `arg:"" name:"file" help:"A JSON Lines file (plain, gzip or zstd), an export's folder, or - for standard input."`
	Label string   `placeholder:"TEXT" help:"A line counts as already imported only under the same label."`

	Connection `embed:""`
}

func (*importCommand) Help() string {
	return `Each line is an order, as for "orders create". Bad lines are reported and the others land.
Running it again, after an interruption or after fixing lines, creates only the orders that are missing. Examples:

	orderfeed import orders.jsonl.gz
	jq -c '.[]' array.json | orderfeed import -`
}

func (c *importCommand) Validate() error {
	for _, file := range c.Files {
		if urlLike.MatchString(file) {
			return errors.New("import reads local files, not URLs; download the file first, or pipe it in")
		}
	}
	return nil
}

func (c *importCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	input, err := orderfile.Find(c.Files)
	if err != nil {
		return err
	}
	began, bar := time.Now(), out.Bar("Importing")
	summary, err := importer.Run(ctx, api, importer.Config{
		Source: input,
		Label:  c.Label,
		Refused: func(refusal importer.Refusal) {
			causes := faults(refusal.Cause)
			if len(refusal.Cause.Details) == 0 {
				causes = append([]string{refusal.Cause.Message}, causes...)
			}
			out.Notef("%s: %s", refusal.Place, strings.Join(causes, "; "))
		},
		Progress: func(p importer.Progress) {
			bar.Set(p.Bytes, p.BytesTotal, fmt.Sprint(p.Created+p.AlreadyImported, " orders"))
		},
	})
	bar.Close()
	if summary == (importer.Summary{}) {
		if err != nil {
			return err
		}
		out.Notef("The input is empty.")
	}
	if err := out.Result(summary, "Created %s in %s; %d already imported, %d refused.",
		counted(summary.Created, "order"), since(began), summary.AlreadyImported, summary.Refused); err != nil {
		return err
	}
	if err != nil {
		out.Notef("The import is unfinished. Running it again doubles no order.")
	} else if summary.Refused > 0 {
		err = refusedError{fmt.Errorf("%d of %d lines were refused; fix them and run the same command again",
			summary.Refused, summary.Created+summary.AlreadyImported+summary.Refused)}
	}
	return err
}

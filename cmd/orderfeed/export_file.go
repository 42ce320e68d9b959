package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/exportfile"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// saveFile writes nothing until the export has completed and every part is checked, so a failure leaves no half file.
func (c *exportCommand) saveFile(ctx context.Context, api *client.Client, out *terminal.Terminal) (none contract.Export, err error) {
	folder, err := c.file.MakeFolder()
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(folder)
	// A reader that stops early, as head does, would otherwise end the process before the folder is removed.
	signal.Ignore(syscall.SIGPIPE)
	export, err := c.exportForFile(ctx, api)
	if err != nil {
		return none, err
	}
	if err := c.file.Check(export.Request); err != nil {
		return none, err
	}
	export, err = c.download(ctx, api, export.ID, folder, out)
	if err != nil {
		return none, err
	}
	download := exportfile.Download{Export: export, Folder: folder}
	switch {
	case c.Out != exportfile.StandardOutput:
		err = c.file.Save(ctx, download)
	case out.Tables:
		err = c.printRecords(ctx, download, out)
	default:
		err = download.Join(ctx, os.Stdout, c.file.Compression)
	}
	return export, err
}

func (c *exportCommand) exportForFile(ctx context.Context, api *client.Client) (contract.Export, error) {
	if c.ID != "" {
		return api.GetExport(ctx, c.ID)
	}
	return api.CreateExport(ctx, c.request())
}

// printRecords shows the file on a terminal, which must not obey the control characters in an order.
func (c *exportCommand) printRecords(ctx context.Context, download exportfile.Download, out *terminal.Terminal) error {
	if !c.file.IsText(download.Export.Request.Format) {
		return errors.New("a terminal cannot show this file; redirect the output, or name a file with --out")
	}
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(download.Join(ctx, writer, contract.CompressionNone)) }()
	lines := bufio.NewReader(reader)
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil {
			return err
		}
		out.Printf("%s", strings.TrimSuffix(line, "\n"))
	}
}

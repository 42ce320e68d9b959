package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/xuri/excelize/v2"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// workbookOrders is the most that the scenario exports, as a sheet has no room for the items of a million orders.
const workbookOrders = 100_000

func init() {
	scenarios["export-xlsx"] = scenario{
		about: "a workbook of 100,000 orders, POST to COMPLETED, beside excelize's stream writer alone",
		run:   runWorkbookExport,
	}
}

func runWorkbookExport(ctx context.Context, r *rig) error {
	d, orders, err := serving(ctx, r.empty, "orders")
	if err != nil {
		return err
	}
	count, request := min(r.Orders, workbookOrders), contract.ExportRequest{Format: contract.FormatXLSX}
	if _, err := seedWith(ctx, orders.sdk, count, nil); err != nil {
		return err
	}
	orders.stop()
	if err := d.flushToDisk(ctx); err != nil {
		return err
	}
	ours, err := medianExport(ctx, d, request, count)
	if err != nil {
		return err
	}
	sheets, err := exportedCells(ctx, d, request)
	if err != nil {
		return err
	}
	var library latencies
	for range rounds {
		took, err := timed(func() error { return streamWorkbook(sheets) })
		if err != nil {
			return err
		}
		library = append(library, took)
	}
	reportWithin(fmt.Sprintf("%d orders, %.0f MB, stored in S3", count, float64(ours.bytes)/1e6), ours.took,
		"the same cells from memory, discarded", library.percentile(50))
	reportMemory("the export service's peak", ours.mib)
	return nil
}

// cellsBySheet has the rows of each sheet, in the form that the library takes.
type cellsBySheet map[string][][]any

// exportedCells exports a workbook and reads it back, so that the baseline writes just as much.
func exportedCells(ctx context.Context, d *deployment, request contract.ExportRequest) (cellsBySheet, error) {
	service, err := d.serve(ctx, "export")
	if err != nil {
		return nil, err
	}
	defer service.stop()
	export, err := service.sdk.CreateExport(ctx, request)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(d.rig.scratch, export.ID)
	export, err = service.sdk.DownloadExport(ctx, export.ID, folder, client.DownloadOptions{})
	if err != nil {
		return nil, err
	}
	book, err := excelize.OpenFile(filepath.Join(folder, export.Parts[0].File))
	if err != nil {
		return nil, err
	}
	defer book.Close()
	sheets := cellsBySheet{}
	for _, name := range book.GetSheetList() {
		rows, err := book.GetRows(name, excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			sheets[name] = append(sheets[name], typedCells(row))
		}
	}
	return sheets, nil
}

// typedCells gives times as plain numbers and no cell a style, which is the library's fastest way.
func typedCells(row []string) []any {
	cells := make([]any, len(row))
	for i, text := range row {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			cells[i] = number
		} else if text != "" {
			cells[i] = text
		}
	}
	return cells
}

func streamWorkbook(sheets cellsBySheet) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	for name, rows := range sheets {
		if _, err := book.NewSheet(name); err != nil {
			return err
		}
		stream, err := book.NewStreamWriter(name)
		if err != nil {
			return err
		}
		for i, row := range rows {
			if err := stream.SetRow("A"+strconv.Itoa(i+1), row); err != nil {
				return err
			}
		}
		if err := stream.Flush(); err != nil {
			return err
		}
	}
	return book.Write(io.Discard)
}

package orderfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/internal/base/spool"
)

// scanWorkbook reads every sheet that has the columns of orders.
func (in *Input) scanWorkbook(ctx context.Context, f *file) error {
	// A zip archive is read from its end, which a pipe does not allow.
	var copied spool.File
	defer copied.Discard()
	size, err := io.Copy(&copied, io.LimitReader(f.content, sheet.MaxUnpackedBytes+1))
	if err != nil {
		return err
	}
	f.bytesRead.Store(0)
	book, err := sheet.OpenWorkbook(countedReaderAt{copied.Reader(), f}, size)
	if err != nil {
		return err
	}
	sheets, err := in.chooseSheets(book.Sheets)
	if err != nil {
		return err
	}
	// If no sheet fits, the largest is the one to speak of.
	var mismatch error
	var mismatchBytes int64
	for _, s := range sheets {
		rows, err := book.Rows(s)
		if err == nil {
			err = in.scanTable(ctx, f, fmt.Sprintf("%s, sheet %q", f.name(), s.Name), rows, mapping.Origin{Path: f.path})
		}
		if err == nil {
			continue
		}
		err = fmt.Errorf("sheet %q: %w", s.Name, err)
		if !errors.As(err, new(mapping.Mismatch)) {
			return err
		}
		in.columns.SkippedSheets = append(in.columns.SkippedSheets, s.Name)
		if s.Bytes > mismatchBytes {
			mismatch, mismatchBytes = err, s.Bytes
		}
	}
	if len(f.tables) == 0 {
		return mismatch
	}
	return nil
}

func (in *Input) chooseSheets(all []sheet.Sheet) (chosen []sheet.Sheet, err error) {
	var names []string
	for _, s := range all {
		names = append(names, s.Name)
		if strings.EqualFold(s.Name, in.options.Sheet) || in.options.Sheet == "" && !s.Hidden {
			chosen = append(chosen, s)
		} else if in.options.Sheet == "" {
			in.columns.SkippedSheets = append(in.columns.SkippedSheets, s.Name)
		}
	}
	switch {
	case len(chosen) == 0:
		return nil, fmt.Errorf("it has no sheet %q; name one of these with --sheet: %s", in.options.Sheet, strings.Join(names, ", "))
	case in.options.Sheet == "" && !in.options.NamesFields() && slices.Equal(names, []string{"Orders", "Items", "Refunds"}):
		return nil, errors.New("this is Orderfeed's own workbook, and no sheet of it has whole orders; import a jsonl or csv export")
	}
	return chosen, nil
}

// countedReaderAt moves a file's progress.
type countedReaderAt struct {
	from io.ReaderAt
	file *file
}

func (c countedReaderAt) ReadAt(data []byte, offset int64) (int, error) {
	c.file.bytesRead.Add(int64(len(data)))
	return c.from.ReadAt(data, offset)
}

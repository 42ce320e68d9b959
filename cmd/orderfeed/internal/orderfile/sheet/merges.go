package sheet

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/xuri/excelize/v2"
)

// maxMerges take 48 MB, and are eight columns of a full sheet whose orders have two rows each.
const maxMerges = 4_000_000

// merge is the first column of a merged range of several rows. The column counts from 0.
type merge struct{ column, firstRow, lastRow int32 }

var mergeTag = regexp.MustCompile(`^(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+):([A-Z]+\d+)["']`)

// readMerges lists a sheet's merges by their first rows. They stand after all its rows, so they need a pass of their own.
// That only splits the text at each "<", as an XML decoder would double the time for a workbook.
func readMerges(file *zip.File) (found []merge, err error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	for tags := bufio.NewReaderSize(content, 64<<10); !errors.Is(err, io.EOF); {
		var tag []byte
		tag, err = tags.ReadSlice('<')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if m := parseMerge(tag); m.lastRow > m.firstRow {
			found = append(found, m)
		}
		if len(found) > maxMerges {
			return nil, fmt.Errorf("more than %d merged cells; unmerge them, and give each row its order's id", maxMerges)
		}
	}
	slices.SortFunc(found, func(a, b merge) int { return cmp.Compare(a.firstRow, b.firstRow) })
	return found, nil
}

// parseMerge gives an empty merge for any other tag.
func parseMerge(tag []byte) merge {
	if !bytes.Contains(tag, []byte("mergeCell")) {
		return merge{}
	}
	corners := mergeTag.FindSubmatch(tag)
	if corners == nil {
		return merge{}
	}
	column, firstRow, firstErr := excelize.CellNameToCoordinates(string(corners[1]))
	_, lastRow, lastErr := excelize.CellNameToCoordinates(string(corners[2]))
	if firstErr != nil || lastErr != nil {
		return merge{}
	}
	return merge{int32(column - 1), int32(firstRow), int32(lastRow)}
}

// merges repeats the value of a merged cell, which a sheet stores only in its first row.
type merges struct {
	waiting []merge
	open    []mergedCell
}

type mergedCell struct {
	merge
	text    []byte
	numeric bool
}

// fill takes the rows in order, and returns how much it has added to this one. A blank row stays blank.
func (m *merges) fill(row *Row) (added int) {
	isBlank := func(column int32) bool { return int(column) >= len(row.Cells) || len(row.Cells[column]) == 0 }
	if IsBlank(row.Cells...) {
		return 0
	}
	m.open = slices.DeleteFunc(m.open, func(cell mergedCell) bool { return int(cell.lastRow) < row.Number })
	for ; len(m.waiting) > 0 && int(m.waiting[0].firstRow) <= row.Number; m.waiting = m.waiting[1:] {
		next := m.waiting[0]
		overlaps := slices.ContainsFunc(m.open, func(cell mergedCell) bool { return cell.column == next.column })
		if int(next.firstRow) == row.Number && !isBlank(next.column) && !overlaps {
			m.open = append(m.open, mergedCell{next, bytes.Clone(row.Cells[next.column]), row.Numeric[next.column]})
		}
	}
	for _, cell := range m.open {
		if isBlank(cell.column) {
			added += len(cell.text) + max(0, int(cell.column)-len(row.Cells))
			row.set(int(cell.column), cell.text, cell.numeric)
			row.Merged = append(row.Merged, int(cell.column))
		}
	}
	return added
}

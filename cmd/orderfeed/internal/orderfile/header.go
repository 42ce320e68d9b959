package orderfile

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
)

// headRows is how many rows that are not blank are searched for the header.
const headRows = 50

// readHead copies a table's first rows that are not blank. It returns those before an error too.
func readHead(rows sheet.Reader) (head []*sheet.Row, err error) {
	for size := 0; len(head) < headRows && size < sheet.MaxRowBytes; {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return head, err
		}
		if sheet.IsBlank(row.Cells...) {
			continue
		}
		head = append(head, row.Clone())
		for _, cell := range row.Cells {
			size += len(cell)
		}
	}
	return head, nil
}

// findHeader skips titles and notes above a table. The header is the row with the most known names of columns, or else
// the first that is about as full as any.
func findHeader(head []*sheet.Row, rules *mapping.Rules) (index, headings int) {
	known, filled := make([]int, len(head)), make([]int, len(head))
	for i, row := range head {
		known[i] = rules.Headings(row)
		for _, cell := range row.Cells {
			if !sheet.IsBlank(cell) {
				filled[i]++
			}
		}
	}
	if most := slices.Max(known); most >= 2 {
		return slices.Index(known, most), most
	}
	return slices.IndexFunc(filled, func(count int) bool { return 3*count >= 2*slices.Max(filled) }), 0
}

// findDelimiter chooses the one that shows the most known names, or else the most rows of one width.
func findDelimiter(text []byte, rules *mapping.Rules) byte {
	text = bytes.ToValidUTF8(text, []byte("?"))
	best, bestScore := byte(','), []int{0, 0, 0}
	for _, delimiter := range []byte(",;\t|") {
		head, _ := readHead(sheet.NewCSV(bytes.NewReader(text), delimiter)) // The text is cut off, and may not have this delimiter.
		if len(head) == 0 {
			continue
		}
		index, headings := findHeader(head, rules)
		width, asWide := len(head[index].Cells), 0
		for _, row := range head[index:] {
			if len(row.Cells) == width && width > 1 {
				asWide++
			}
		}
		if score := []int{headings, asWide, width}; slices.Compare(score, bestScore) > 0 {
			best, bestScore = delimiter, score
		}
	}
	return best
}

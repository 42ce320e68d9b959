package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// maxColumns is as many as Excel has.
const maxColumns = 16384

// ErrNotUTF8 is returned for a row with invalid UTF-8.
var ErrNotUTF8 = errors.New("not UTF-8 text; name the file's encoding, as in --encoding windows-1252")

var (
	errUnclosedQuote = errors.New("a cell begins with a quote that is never closed; the file may be truncated")
	errStrayQuote    = errors.New(`a quoted cell has a single quote (") inside; write it twice ("")`)
)

// CSV reads delimited text. Package encoding/csv does not serve: it turns CRLF inside a cell into LF, so an export would
// not come back equal. It also takes over twice the CPU time, as it makes a string of each row.
type CSV struct {
	scanner   *bufio.Scanner
	delimiter byte
	endsCell  [256]bool
	row       Row
	// unquoted holds the text of the row's quoted cells.
	unquoted []byte
}

// NewCSV reads UTF-8 text whose rows end in LF, CRLF or CR.
func NewCSV(text io.Reader, delimiter byte) *CSV {
	c := &CSV{scanner: bufio.NewScanner(text), delimiter: delimiter}
	c.endsCell[delimiter], c.endsCell['\n'], c.endsCell['\r'] = true, true, true
	c.scanner.Buffer(make([]byte, 256<<10), MaxRowBytes)
	c.scanner.Split(c.splitRow)
	return c
}

// Next implements Reader.
func (c *CSV) Next() (*Row, error) {
	c.row.Number++
	found := c.scanner.Scan()
	switch err := c.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("row %d: longer than %d MiB; it may have a quote that is never closed", c.row.Number, MaxRowBytes>>20)
	case err != nil:
		return nil, fmt.Errorf("row %d: %w", c.row.Number, err)
	case !found:
		return nil, io.EOF
	case !utf8.Valid(c.scanner.Bytes()):
		return nil, fmt.Errorf("row %d: %w", c.row.Number, ErrNotUTF8)
	}
	return &c.row, nil
}

// splitRow is a bufio.SplitFunc that also fills in the row's cells.
func (c *CSV) splitRow(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	cells, at := c.row.Cells[:0], 0
	c.unquoted = c.unquoted[:0]
	for ; len(cells) < maxColumns; at++ {
		start := at
		for at < len(data) && data[at] == ' ' {
			at++
		}
		var cell []byte
		if at < len(data) && data[at] == '"' {
			var length int
			cell, length, err = c.quotedCell(data[at:])
			at += length
		} else {
			at += c.plainLength(data[at:])
			cell = data[start:at]
		}
		// What follows a quote or a CR decides what it means.
		if !atEOF && at+1 >= len(data) {
			return 0, nil, nil
		}
		if err != nil {
			return 0, nil, err
		}
		cells = append(cells, cell)
		if at < len(data) && data[at] == c.delimiter {
			continue
		}
		c.row.Cells, c.row.Unended = cells, at == len(data)
		if bytes.HasPrefix(data[at:], []byte("\r\n")) {
			at++
		}
		return min(at+1, len(data)), data[:at], nil
	}
	return 0, nil, fmt.Errorf("more than %d columns", maxColumns)
}

func (c *CSV) plainLength(data []byte) int {
	for i, char := range data {
		if c.endsCell[char] {
			return i
		}
	}
	return len(data)
}

// quotedCell reads the cell at the start of data, which is a quote.
func (c *CSV) quotedCell(data []byte) (cell []byte, length int, err error) {
	start, end := len(c.unquoted), 1
	for ; ; end++ {
		for end < len(data) && data[end] != '"' {
			c.unquoted = append(c.unquoted, data[end])
			end++
		}
		if end == len(data) {
			return nil, end, errUnclosedQuote
		}
		end++
		if end == len(data) || data[end] != '"' {
			break
		}
		c.unquoted = append(c.unquoted, '"')
	}
	length = end + c.plainLength(data[end:])
	switch {
	case length == end || IsBlank(data[end:length]):
		return c.unquoted[start:], length, nil
	case c.plainLength(data[:end]) < end || data[end-2] == '\\':
		return nil, length, errStrayQuote
	}
	return data[:length], length, nil // Text that only begins with a quoted word, from a program that quotes nothing.
}

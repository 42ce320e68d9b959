package orderfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxLineBytes holds the largest order even if every character is written as an escape.
	maxLineBytes = 8 * contract.MaxOrderBytes
	// doubtfulLines is how many bad lines at the start of a file make it another kind of file.
	doubtfulLines = 50
)

// readLines emits each line that is not blank. A file of another kind gets one error, not one for each line.
func readLines(name string, text io.Reader, emit func(Order) error) error {
	reader := bufio.NewReaderSize(text, maxLineBytes)
	var held []Order    // the bad lines with which a doubtful file begins
	var otherKind error // what the file is, unless a good line comes soon
	begun := false
	for number := 1; ; number++ {
		l := Order{Place: Place{File: name, Line: number}}
		content, err := reader.ReadSlice('\n')
		content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))) // Joined files have a mark each.
		if !begun && len(content) > 0 {
			begun, otherKind = true, guessKind(content)
			// An array with an order a line would otherwise have its last order imported.
			if content[0] == '[' && !bytes.HasSuffix(content, []byte("]")) {
				return otherKind
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			l.Fault = malformed("longer than %d MiB; an order may have %d KiB", maxLineBytes>>20, contract.MaxOrderBytes>>10)
			_, err = reader.ReadSlice('\n')
		}
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return fmt.Errorf("line %d cannot be read: %w", number, err)
		}
		if l.Fault == nil && len(content) > 0 {
			l.JSON = bytes.Clone(content)
		}
		if otherKind != nil && bytes.HasPrefix(l.JSON, []byte("{")) && jsontext.Value(l.JSON).IsValid() {
			otherKind = nil
		}
		if l.JSON != nil || l.Fault != nil {
			held = append(held, l)
		}
		if otherKind == nil {
			for _, l := range held {
				if err := emit(l); err != nil {
					return err
				}
			}
			held = held[:0]
		}
		if last || len(held) == doubtfulLines {
			return otherKind
		}
	}
}

// guessKind names the format of a file with this first line, if it looks like another than JSON Lines.
func guessKind(first []byte) error {
	var kind string
	switch begins := func(prefix string) bool { return bytes.HasPrefix(first, []byte(prefix)) }; {
	case begins("["):
		kind = "a JSON array; convert it with: jq -c '.[]'"
	case string(first) == "{":
		kind = "JSON spread over several lines; convert it with: jq -c ."
	case begins("PAR1"):
		kind = "Parquet"
	case begins("PK\x03\x04"):
		kind = "a zip archive or a spreadsheet"
	case bytes.Contains(first, []byte{0}):
		kind = "binary data, or UTF-16 without a byte-order mark; save it as UTF-8"
	case begins("{") && bytes.Contains(first, []byte("}\r")) && !jsontext.Value(first).IsValid():
		kind = "text whose lines end in a bare CR; save it with LF or CRLF"
	case !begins("{") && bytes.ContainsAny(first, ",;\t"):
		kind = "CSV"
	default:
		return nil
	}
	return fmt.Errorf("import needs JSON Lines, an order a line, and this looks like %s", kind)
}

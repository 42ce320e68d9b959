package orderfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"sync/atomic"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	standardInput = "-"
	// headBytes is how much of a file's start may be looked at to tell its kind and find its header.
	headBytes = 256 << 10
)

type kind int

const (
	jsonLines kind = iota
	// jsonValues is an array of orders, or orders that each take several lines.
	jsonValues
	delimited
	workbook
)

// file is one input. Its kind is told from its content, as a pipe has no name.
type file struct {
	path    string
	size    int64
	regular bool
	// forSpreadsheets says that a manifest or a byte-order mark shows an export with escapeFormulas.
	forSpreadsheets bool
	bytesRead       atomic.Int64

	kind   kind
	tables []*table

	// These are set while the file is open. content is UTF-8, unless the file is a workbook.
	handle   *os.File
	unpacked io.ReadCloser
	content  *bufio.Reader
}

func (f *file) name() string {
	if f.path == standardInput {
		return "standard input"
	}
	return f.path
}

func (f *file) isJSON() bool { return f.kind == jsonLines || f.kind == jsonValues }

// describe names the file in an error.
func (f *file) describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is truncated: %w", f.name(), err)
	}
	return fmt.Errorf("%s: %w", f.name(), err)
}

// Read counts the bytes read.
func (f *file) Read(data []byte) (int, error) {
	count, err := f.handle.Read(data)
	f.bytesRead.Add(int64(count))
	return count, err
}

// open tells the file's kind. Text without a byte-order mark has the given encoding.
func (f *file) open(given encoding.Encoding) (err error) {
	f.handle = os.Stdin
	if f.path != standardInput {
		f.handle, err = os.Open(f.path)
		if err != nil {
			return err
		}
	}
	packed := bufio.NewReaderSize(f, 64<<10)
	f.unpacked, err = client.Decompress(packed, compressionOf(packed))
	if err != nil {
		return err
	}
	f.content = bufio.NewReaderSize(f.unpacked, 64<<10)
	switch magic, _ := f.content.Peek(4); { // The next read meets any error again.
	case string(magic) == "PK\x03\x04":
		f.kind = workbook
		return nil
	case string(magic) == "PAR1":
		return errors.New("import does not read Parquet; convert it to CSV or JSON Lines")
	case string(magic) == "\xd0\xcf\x11\xe0":
		return errors.New("this is an old Excel file (.xls), or a workbook with a password; save it as XLSX or CSV without one")
	case bytes.HasPrefix(magic, []byte("\ufeff")):
		f.forSpreadsheets = true
	}
	f.content = bufio.NewReaderSize(transform.NewReader(f.content, unicode.BOMOverride(given.NewDecoder())), headBytes)
	f.kind, err = textKind(f.content)
	return err
}

func (f *file) close() {
	if f.unpacked != nil {
		f.unpacked.Close()
	}
	if f.handle != nil {
		f.handle.Close()
	}
	f.handle, f.unpacked, f.content = nil, nil, nil
}

// compressionOf looks at the first bytes, as a pipe has no file name.
func compressionOf(file *bufio.Reader) contract.Compression {
	switch magic, _ := file.Peek(4); { // The next read meets any error again.
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return contract.CompressionGzip
	case string(magic) == "\x28\xb5\x2f\xfd":
		return contract.CompressionZstd
	}
	return contract.CompressionNone
}

// listStart is the start of an array of orders, alone or as in the body of a batch.
var listStart = regexp.MustCompile(`^\s*(\[\s*([\[\]{"]|null|$)|\{\s*"orders"\s*:\s*\[)`)

// laterList is an array of objects at the start of a line. In a cell of CSV, its quotes would be doubled.
var laterList = regexp.MustCompile(`\n\[\s*\{\s*"\w+"\s*:`)

// textKind waits only for the first line of JSON Lines, which may come from a slow pipe.
func textKind(text *bufio.Reader) (kind, error) {
	var head []byte
	var err error
	for wanted := 1; err == nil && !bytes.Contains(bytes.TrimLeft(head, " \t\r\n"), []byte("\n")); wanted = len(head) + 1 {
		head, err = text.Peek(max(wanted, text.Buffered()))
	}
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if isOrderLine(first) && !listStart.Match(first) {
		return jsonLines, nil
	}
	head, _ = text.Peek(headBytes) // The next read meets any error again.
	trimmed := bytes.TrimSpace(head)
	switch {
	case listStart.Match(head):
		return jsonValues, nil
	case bytes.Contains(first, []byte{0}):
		return 0, errors.New("this is binary data, or UTF-16 without a byte-order mark; for that, add --encoding utf-16le")
	case len(trimmed) == 0, hasOrderLine(head):
		return jsonLines, nil
	case trimmed[0] == '<':
		return 0, errors.New("this is HTML or XML; import reads JSON Lines, JSON arrays, CSV, TSV and XLSX")
	case trimmed[0] != '{' && laterList.Match(head):
		return 0, errors.New("this looks like a JSON array with other text before it; remove that text")
	case trimmed[0] != '{':
		return delimited, nil
	case bytes.ContainsAny(trimmed, "\r\n") && beginsValidly(trimmed):
		return jsonValues, nil
	}
	return jsonLines, nil
}

func isOrderLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte("{")) && bytes.Contains(line, []byte(`"`)) && jsontext.Value(line).IsValid(lenient)
}

// hasOrderLine finds JSON Lines that begin with bad lines.
func hasOrderLine(head []byte) bool {
	for line := range bytes.Lines(head) {
		if isOrderLine(line) {
			return true
		}
	}
	return false
}

func beginsValidly(head []byte) bool {
	_, err := jsontext.NewDecoder(bytes.NewReader(head), lenient).ReadValue()
	return err == nil || errors.Is(err, io.ErrUnexpectedEOF)
}

package orderfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/mapping"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/spill"
	"github.com/orderfeed/orderfeed/internal/base/spool"
)

// groupingMemory is how much of the tables is sorted at once. Tables that are smaller need no temporary file.
const groupingMemory = 8 << 20

// Options say how to read the files.
type Options struct {
	mapping.Mapping
	// Labelled says that the import has a label, so a row without an id can be an order of its own.
	Labelled bool
}

// Check finds every fault of the options that shows without a file.
func (o Options) Check() error {
	_, _, err := o.compile()
	return err
}

func (o Options) compile() (*mapping.Rules, encoding.Encoding, error) {
	rules, err := o.Mapping.Check()
	if err != nil {
		return nil, nil, err
	}
	rules.Labelled = o.Labelled
	if o.Encoding == "" {
		return rules, encoding.Nop, nil
	}
	for _, name := range []string{o.Encoding, strings.NewReplacer("latin-", "latin", "cp932", "shift_jis").Replace(o.Encoding)} {
		named, err := htmlindex.Get(name)
		if named == unicode.UTF8 { // Its decoder would replace invalid bytes in silence.
			return rules, encoding.Nop, nil
		}
		if err == nil {
			return rules, named, nil
		}
	}
	return nil, nil, fmt.Errorf("--encoding %q is not known; usual ones are windows-1252, shift_jis, gbk and utf-16le", o.Encoding)
}

// Input is the files of one import. Call Scan, and then Read.
type Input struct {
	options  Options
	rules    *mapping.Rules
	encoding encoding.Encoding
	files    []*file
	tables   []*table // of all files
	groups   *spill.Groups
	columns  Columns
}

// Find looks at every path first, so that a mistyped one stops the import before it begins. A path is a file, the folder
// of an export, or "-" for standard input.
func Find(paths []string, options Options) (*Input, error) {
	in := &Input{options: options, groups: spill.NewGroups(groupingMemory)}
	var err error
	in.rules, in.encoding, err = options.compile()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		found, err := findFiles(path)
		if err != nil {
			return nil, err
		}
		in.files = append(in.files, found...)
	}
	return in, nil
}

func findFiles(path string) ([]*file, error) {
	if path == standardInput {
		return []*file{{path: path}}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return exportFiles(path)
	}
	return []*file{{path: path, size: info.Size(), regular: info.Mode().IsRegular(), forSpreadsheets: isPartForSpreadsheets(path)}}, nil
}

// Scan tells the kind of each file, and reads the tables. It fails if a file cannot be imported as the options say.
func (in *Input) Scan(ctx context.Context) error {
	err := in.scanFiles(ctx)
	if errors.Is(err, spool.ErrWrite) {
		return fmt.Errorf("%w; an import needs room there for three times the table", err)
	}
	return err
}

func (in *Input) scanFiles(ctx context.Context) error {
	for _, f := range in.files {
		if err := in.scanFile(ctx, f); err != nil {
			f.close()
			in.groups.Close()
			return f.describe(err)
		}
		// JSON is opened again when its turn comes, unless it is a pipe.
		if f.regular || !f.isJSON() {
			f.close()
		}
	}
	if err := in.groups.Finish(); err != nil {
		return err
	}
	for _, f := range in.files {
		if f.handle == nil {
			f.bytesRead.Store(0)
		}
	}
	return nil
}

func (in *Input) scanFile(ctx context.Context, f *file) error {
	if err := f.open(in.encoding); err != nil {
		return err
	}
	switch {
	case f.kind == delimited:
		return in.scanDelimited(ctx, f)
	case f.kind == workbook:
		return in.scanWorkbook(ctx, f)
	case in.options.NamesFields() && f.content.Buffered() > 0:
		return errors.New("this is JSON, and --preset, --map and --set are for tables; give its orders the API's own fields")
	}
	return nil
}

// Progress tells how far Scan is, and then how far Read is, in bytes of the files. total is 0 for a pipe. It may be called
// during both.
func (in *Input) Progress() (done, total int64) {
	for _, f := range in.files {
		done, total = done+f.bytesRead.Load(), total+f.size
	}
	return done, total
}

// Read emits the orders in the order of the files, and stops at emit's first error.
func (in *Input) Read(emit func(Order) error) error {
	defer in.groups.Close()
	for _, f := range in.files {
		if err := in.readFile(f, emit); err != nil {
			return f.describe(err)
		}
	}
	return nil
}

func (in *Input) readFile(f *file, emit func(Order) error) error {
	if !f.isJSON() {
		return in.readTables(f, emit)
	}
	defer f.close()
	if f.handle == nil {
		if err := f.open(in.encoding); err != nil {
			return err
		}
	}
	if f.kind == jsonValues {
		return readValues(f.name(), f.content, emit)
	}
	return readLines(f.name(), f.content, emit)
}

// Columns is what Scan has found out about the columns of all tables.
type Columns struct {
	Used []mapping.Use
	// Unused fill no field, and Empty have no value either.
	Unused, Empty []string
	// SkippedSheets have values, but not the columns of orders.
	SkippedSheets []string
}

// Columns may be called after Scan.
func (in *Input) Columns() Columns {
	columns := in.columns
	columns.Empty = slices.DeleteFunc(slices.Clone(columns.Empty), func(name string) bool { return slices.Contains(columns.Unused, name) })
	return columns
}

func appendNew[Element comparable](to []Element, more []Element) []Element {
	for _, element := range more {
		if !slices.Contains(to, element) {
			to = append(to, element)
		}
	}
	return to
}

package partfile

import (
	"cmp"
	"slices"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/tabular"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// format writes versions to an output.
type format interface {
	// add writes a version from a row on. It returns the row at which it had to stop, or 0 at the version's end.
	add(version codec.Version, row int) (int, error)
	// size is about what the file would have if it ended now.
	size() int
	finish() error
}

func newFormat(out *output, request contract.ExportRequest, kind contract.PartKind) format {
	fields := schema.LiveFields(request.Fields)
	if kind == contract.PartDeletions {
		fields = schema.TombstoneFields(request.Fields)
	}
	switch request.Format {
	case contract.FormatCSV:
		return newCSVFile(out, request, fields)
	case contract.FormatXLSX:
		return &workbookFile{out: out, table: tabular.NewWorkbook(fields)}
	case contract.FormatParquet:
		return &parquetFile{table: tabular.NewParquet(out, fields, request.Compression)}
	default:
		return &jsonLines{newText(out, request.Compression), request.Fields}
	}
}

type jsonLines struct {
	text
	fields []string
}

func (j *jsonLines) add(version codec.Version, _ int) (int, error) {
	j.block = version.AppendJSON(j.block, j.fields...)
	j.endLine()
	return 0, nil
}

type csvFile struct {
	text
	request contract.ExportRequest
	table   *tabular.CSV
	order   contract.Order
	rows    int64
}

func newCSVFile(out *output, request contract.ExportRequest, fields []*schema.Field) *csvFile {
	// As JSON, the items of a large order are more than a spreadsheet's cell holds. So they must be asked for.
	if request.Rows == contract.RowsOrders && len(request.Fields) == 0 {
		fields = slices.DeleteFunc(fields, func(field *schema.Field) bool { return field == tabular.Items })
	}
	table := tabular.NewCSV(fields, request.Rows, request.EscapesFormulas())
	file := &csvFile{text: newText(out, request.Compression), request: request, table: table}
	file.block = table.AppendHeader(file.block)
	file.endLine()
	return file
}

func (c *csvFile) add(version codec.Version, first int) (int, error) {
	if err := version.Decode(&c.order); err != nil {
		return 0, err
	}
	rows, repeatedBytes := c.table.Load(&c.order)
	for row := first; row < rows; row++ {
		// Thousands of rows that each repeat a long note would otherwise make one order gigabytes.
		if row > first && c.size()+repeatedBytes > c.limit+Overshoot {
			return row, nil
		}
		c.block = c.table.AppendRow(c.block, row)
		c.endLine()
		c.rows++
	}
	return 0, cmp.Or(c.err, CheckRows(c.request, c.rows))
}

type parquetFile struct {
	table *tabular.Parquet
	order contract.Order
}

func (p *parquetFile) add(version codec.Version, _ int) (int, error) {
	if err := version.Decode(&p.order); err != nil {
		return 0, err
	}
	p.table.Add(&p.order)
	return 0, nil
}

func (p *parquetFile) size() int     { return p.table.Size() }
func (p *parquetFile) finish() error { return p.table.Close() }

type workbookFile struct {
	out   *output
	table *tabular.Workbook
	order contract.Order
}

func (w *workbookFile) add(version codec.Version, _ int) (int, error) {
	if err := version.Decode(&w.order); err != nil {
		return 0, err
	}
	return 0, w.table.Add(&w.order)
}

func (w *workbookFile) size() int     { return w.table.Size() }
func (w *workbookFile) finish() error { return w.table.Save(w.out) }

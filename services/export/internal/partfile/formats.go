package partfile

import (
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
		escapeFormulas := request.EscapeFormulas == nil || *request.EscapeFormulas
		return newCSVFile(newText(out, request.Compression), tabular.NewCSV(fields, escapeFormulas))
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
	table *tabular.CSV
	order contract.Order
}

func newCSVFile(out text, table *tabular.CSV) *csvFile {
	file := &csvFile{text: out, table: table}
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
	}
	return 0, nil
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

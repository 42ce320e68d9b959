package tabular

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const (
	// batchBytes is how much is handed to the library at once. It stays in the processor's cache until then.
	batchBytes = 64 << 10
	// rowGroupBytes bounds what the library keeps in memory. A part of the usual size is one row group.
	rowGroupBytes = 16 << 20
)

// Parquet writes a file with a row for each order. It hands values straight to their columns, as the library's way of
// taking a struct apart by reflection costs more than all the rest of an export.
type Parquet struct {
	writer *parquet.GenericWriter[parquet.Row]
	fields []parquetField
	// batch holds the values of whole rows for each column, and arena their bytes.
	batch [][]parquet.Value
	arena []byte
	keys  []string
	// written is the size of the file without the batch, and groupStart its size before the present row group.
	written, groupStart int
	err                 error
}

// NewParquet starts a file with some of an order's fields.
func NewParquet(out io.Writer, fields []*schema.Field, compression contract.Compression) *Parquet {
	placed, columns := placeFields(fields, 0, 0, 0)
	return &Parquet{writer: newParquetWriter(out, fields, compression), fields: placed, batch: make([][]parquet.Value, columns)}
}

// Add writes an order. Close reports any error.
func (t *Parquet) Add(order *contract.Order) {
	t.addFields(t.fields, schema.Of(order), 0)
	if len(t.arena) >= batchBytes {
		t.flush()
	}
	if t.written-t.groupStart >= rowGroupBytes {
		t.err = cmp.Or(t.err, t.writer.Flush())
		t.written = int(t.writer.Size())
		t.groupStart = t.written
	}
}

// addFields takes Parquet's repetition level: 0 at the start of a row, and otherwise the depth of the list that goes on.
func (t *Parquet) addFields(fields []parquetField, record schema.Record, repetition int) {
	for i := range fields {
		field := &fields[i]
		if !field.NotNull && !field.IsSet(record) {
			t.putNulls(field, repetition, field.definition-1)
			continue
		}
		var value parquet.Value
		//exhaustive:enforce
		switch field.Kind {
		case schema.Text, schema.Choice, schema.Currency:
			value = t.text(*field.Text(record))
		case schema.Date:
			value = t.date(*field.Text(record))
		case schema.Money:
			value = t.decimal(*field.Money(record))
		case schema.Time:
			value = parquet.Int64Value(field.Time(record).UnixMilli())
		case schema.Integer:
			value = parquet.Int64Value(*field.Integer(record))
		case schema.Boolean:
			value = parquet.BooleanValue(*field.Boolean(record))
		case schema.Map:
			t.addMap(field, *field.Map(record), repetition)
			continue
		case schema.Object:
			t.addFields(field.inner, field.Object(record), repetition)
			continue
		case schema.List:
			t.addList(field, record, repetition)
			continue
		}
		t.put(field.first, value, repetition, field.definition)
	}
}

func (t *Parquet) addList(field *parquetField, record schema.Record, repetition int) {
	if field.Len(record) == 0 {
		t.putNulls(field, repetition, field.definition)
	}
	for i := range field.Len(record) {
		t.addFields(field.inner, field.Element(record, i), repetition)
		repetition = field.depth + 1
	}
}

func (t *Parquet) addMap(field *parquetField, values map[string]string, repetition int) {
	if len(values) == 0 {
		t.putNulls(field, repetition, field.definition)
	}
	t.keys = slices.AppendSeq(t.keys[:0], maps.Keys(values))
	slices.Sort(t.keys)
	for _, key := range t.keys {
		t.put(field.first, t.text(key), repetition, field.definition+1)
		t.put(field.first+1, t.text(values[key]), repetition, field.definition+1)
		repetition = field.depth + 1
	}
}

func (t *Parquet) put(column int, value parquet.Value, repetition, definition int) {
	values := &t.batch[column]
	*values = append(*values, value.Level(repetition, definition, column))
}

func (t *Parquet) putNulls(field *parquetField, repetition, definition int) {
	for column := field.first; column < field.end; column++ {
		t.put(column, parquet.Value{}, repetition, definition)
	}
}

func (t *Parquet) text(text string) parquet.Value {
	t.arena = append(t.arena, text...)
	return parquet.ByteArrayValue(t.arena[len(t.arena)-len(text):])
}

func (t *Parquet) decimal(amount contract.Money) parquet.Value {
	t.arena = appendDecimal(t.arena, amount)
	return parquet.FixedLenByteArrayValue(t.arena[len(t.arena)-decimalBytes:])
}

func (t *Parquet) date(text string) parquet.Value {
	const secondsPerDay = 24 * 60 * 60
	date, err := time.Parse(time.DateOnly, text)
	t.err = cmp.Or(t.err, err)
	return parquet.Int32Value(int32(date.Unix() / secondsPerDay))
}

func (t *Parquet) flush() {
	for i, column := range t.writer.ColumnWriters() {
		// The library does pointer arithmetic on an empty slice, which the race detector stops.
		if len(t.batch[i]) == 0 {
			continue
		}
		_, err := column.WriteRowValues(t.batch[i])
		t.err = cmp.Or(t.err, err)
		t.batch[i] = t.batch[i][:0]
	}
	t.arena = t.arena[:0]
	t.written = int(t.writer.Size())
}

// Size is about what the file would have if it ended now.
func (t *Parquet) Size() int { return t.written + len(t.arena) }

// Close ends the file.
func (t *Parquet) Close() error {
	t.flush()
	if err := cmp.Or(t.err, t.writer.Close()); err != nil {
		return fmt.Errorf("writing Parquet: %w", err)
	}
	return nil
}

package partfile

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Definition levels: how much of a value's path is there.
const (
	absent = iota
	// present is an optional field, or an element of a list or map.
	present
	// nested is an optional field inside one of those.
	nested
)

// parquetTable has a row for each order. It hands values straight to their columns, as the library's way of taking a
// struct apart by reflection costs more than all the rest of an export.
type parquetTable struct {
	writer *parquet.GenericWriter[parquet.Row]
	fields []string
	// batch holds the values of whole rows for each column, and arena their bytes.
	batch [][]parquet.Value
	arena []byte
	keys  []string
	// column is the next one of the row being added.
	column int
	// written is the size of the file without the batch.
	written int
	err     error
}

func newParquet(out *output, fields []string, compression contract.Compression) *parquetTable {
	writer := newParquetWriter(out, fields, compression)
	return &parquetTable{writer: writer, fields: fields, batch: make([][]parquet.Value, len(writer.ColumnWriters()))}
}

func (t *parquetTable) add(version codec.Version, _ int) int {
	order := version.Order()
	t.column = 0
	for _, field := range t.fields {
		t.addField(field, &order)
	}
	if len(t.arena) >= blockBytes {
		t.flush()
	}
	return 0
}

func (t *parquetTable) addField(field string, order *contract.Order) {
	switch field {
	case "id":
		t.put(t.text(order.ID), 0, absent)
	case "version":
		t.put(parquet.Int64Value(order.Version), 0, absent)
	case "deleted":
		t.put(parquet.BooleanValue(order.Deleted), 0, absent)
	case "total":
		t.put(t.decimal(order.Total), 0, absent)
	case "items":
		t.addItems(order.Items)
	case "shippingAddress":
		t.addAddress(&order.ShippingAddress)
	case "metadata":
		t.addMetadata(order.Metadata)
	case "deliveryDate":
		if order.DeliveryDate == "" {
			t.put(parquet.Value{}, 0, absent)
			return
		}
		date, err := time.Parse(time.DateOnly, order.DeliveryDate)
		t.err = cmp.Or(t.err, err)
		t.put(parquet.Int32Value(int32(date.Unix()/(24*60*60))), 0, present)
	default:
		if text, isText := textField(order, field); isText {
			t.putOptional(text, 0, present)
		} else if at := order.TimeField(field); at.IsZero() {
			t.put(parquet.Value{}, 0, absent)
		} else {
			t.put(parquet.Int64Value(at.UnixMilli()), 0, present)
		}
	}
}

func (t *parquetTable) addItems(items []contract.Item) {
	first := t.column
	for i, item := range items {
		repeated := min(i, 1)
		t.column = first
		t.put(t.text(item.SKU), repeated, present)
		t.putOptional(item.Name, repeated, nested)
		t.put(parquet.Int64Value(item.Quantity), repeated, present)
		t.put(t.decimal(item.UnitPrice), repeated, present)
	}
}

func (t *parquetTable) addAddress(address *contract.Address) {
	level := nested
	if *address == (contract.Address{}) {
		level = present
	}
	for _, name := range contract.AddressFields {
		t.putOptional(*address.Field(name), 0, level)
	}
}

func (t *parquetTable) addMetadata(metadata map[string]string) {
	first := t.column
	if len(metadata) == 0 {
		t.put(parquet.Value{}, 0, absent)
		t.put(parquet.Value{}, 0, absent)
	}
	t.keys = slices.AppendSeq(t.keys[:0], maps.Keys(metadata))
	slices.Sort(t.keys)
	for i, key := range t.keys {
		t.column = first
		t.put(t.text(key), min(i, 1), nested)
		t.put(t.text(metadata[key]), min(i, 1), nested)
	}
}

// put adds a value to the next column.
func (t *parquetTable) put(value parquet.Value, repetition, definition int) {
	t.batch[t.column] = append(t.batch[t.column], value.Level(repetition, definition, t.column))
	t.column++
}

// putOptional adds text at a definition level, or a null at the level above.
func (t *parquetTable) putOptional(text string, repetition, definition int) {
	if text == "" {
		t.put(parquet.Value{}, repetition, definition-1)
	} else {
		t.put(t.text(text), repetition, definition)
	}
}

func (t *parquetTable) text(text string) parquet.Value {
	t.arena = append(t.arena, text...)
	return parquet.ByteArrayValue(t.arena[len(t.arena)-len(text):])
}

func (t *parquetTable) decimal(amount contract.Money) parquet.Value {
	t.arena = appendDecimal(t.arena, amount)
	return parquet.FixedLenByteArrayValue(t.arena[len(t.arena)-decimalBytes:])
}

func (t *parquetTable) flush() {
	for i, column := range t.writer.ColumnWriters() {
		_, err := column.WriteRowValues(t.batch[i])
		t.batch[i], t.err = t.batch[i][:0], cmp.Or(t.err, err)
	}
	t.arena, t.written = t.arena[:0], int(t.writer.Size())
}

func (t *parquetTable) size() int { return t.written + len(t.arena) }

func (t *parquetTable) finish() error {
	t.flush()
	return cmp.Or(t.err, t.writer.Close())
}

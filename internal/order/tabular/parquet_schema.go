package tabular

import (
	"io"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

var parquetCodecs = map[contract.Compression]compress.Codec{
	contract.CompressionGzip: &gzip.Codec{Level: gzip.BestSpeed},
	contract.CompressionZstd: &zstd.Codec{Level: zstd.SpeedFastest},
	contract.CompressionNone: &parquet.Uncompressed,
}

// newParquetWriter keeps to the first version of pages and to plain and dictionary encodings, which every reader takes.
func newParquetWriter(out io.Writer, fields []*schema.Field, compression contract.Compression) *parquet.GenericWriter[parquet.Row] {
	return parquet.NewGenericWriter[parquet.Row](out,
		parquet.NewSchema("order", group(fields)),
		parquet.Compression(parquetCodecs[compression]),
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.KeyValueMetadata("orderfeed.formatVersion", strconv.Itoa(contract.ManifestFormatVersion)),
		// Page headers would hold whole values. The page index has shortened bounds. Never skip those: the library
		// then writes empty ones, and readers that trust them drop every row under a filter.
		parquet.DataPageStatistics(false),
	)
}

func node(field *schema.Field) (node parquet.Node) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency:
		node = parquet.String()
	case schema.Date:
		node = parquet.Date()
	case schema.Money:
		node = parquet.Decimal(money.Decimals, money.WholeDigits+money.Decimals, parquet.FixedLenByteArrayType(decimalBytes))
	case schema.Time:
		node = parquet.Timestamp(parquet.Millisecond)
	case schema.Integer:
		node = parquet.Int(64)
	case schema.Boolean:
		node = parquet.Leaf(parquet.BooleanType)
	case schema.Map:
		node = parquet.Map(parquet.Encoded(parquet.String(), &parquet.RLEDictionary), parquet.String())
	case schema.Object:
		node = group(field.Type.Fields)
	case schema.List:
		node = parquet.List(group(field.Type.Fields))
	}
	if field.Dictionary {
		node = parquet.Encoded(node, &parquet.RLEDictionary)
	}
	if !field.NotNull {
		node = parquet.Optional(node)
	}
	return node
}

// orderedGroup keeps its fields in a given order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	names []string
}

func group(fields []*schema.Field) orderedGroup {
	nodes := parquet.Group{}
	for _, field := range fields {
		nodes[field.Name] = node(field)
	}
	return orderedGroup{nodes, schema.Names(fields)}
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name())
	})
	return fields
}

// parquetField is a field with its place in a file.
type parquetField struct {
	*schema.Field
	inner []parquetField
	// Its columns are those from first up to end.
	first, end int
	// definition is Parquet's definition level where the field is not null: how many optional fields and lists lead
	// to it, with itself if it is optional. depth is how many lists lead to it.
	definition, depth int
}

// placeFields gives the fields their columns from first on. It also returns the column after their last.
func placeFields(fields []*schema.Field, first, definition, depth int) (placed []parquetField, end int) {
	for _, field := range fields {
		next := parquetField{Field: field, first: first, definition: definition, depth: depth}
		if !field.NotNull {
			next.definition++
		}
		//exhaustive:enforce
		switch field.Kind {
		case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money, schema.Time, schema.Integer, schema.Boolean:
			next.end = first + 1
		case schema.Map:
			next.end = first + 2
		case schema.Object:
			next.inner, next.end = placeFields(field.Type.Fields, first, next.definition, depth)
		case schema.List:
			next.inner, next.end = placeFields(field.Type.Fields, first, next.definition+1, depth+1)
		}
		placed = append(placed, next)
		first = next.end
	}
	return placed, first
}

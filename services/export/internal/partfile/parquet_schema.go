package partfile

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
)

var parquetCodecs = map[contract.Compression]compress.Codec{
	contract.CompressionGzip: &gzip.Codec{Level: gzip.BestSpeed},
	contract.CompressionZstd: &zstd.Codec{Level: zstd.SpeedFastest},
	contract.CompressionNone: &parquet.Uncompressed,
}

// newParquetWriter keeps to the first version of pages and to plain and dictionary encodings, which every reader takes.
func newParquetWriter(out io.Writer, fields []string, compression contract.Compression) *parquet.GenericWriter[parquet.Row] {
	return parquet.NewGenericWriter[parquet.Row](out,
		parquet.NewSchema("order", group(fields, fieldNode)),
		parquet.Compression(parquetCodecs[compression]),
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.KeyValueMetadata("orderfeed.formatVersion", strconv.Itoa(contract.ManifestFormatVersion)),
		// Page headers would hold whole values. The page index has shortened bounds. Never skip those: the library
		// then writes empty ones, and readers that trust them drop every row under a filter.
		parquet.DataPageStatistics(false),
	)
}

var (
	textNode     = parquet.String()
	repeatedText = parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	amountNode   = parquet.Decimal(money.Decimals, money.WholeDigits+money.Decimals, parquet.FixedLenByteArrayType(decimalBytes))
)

func fieldNode(field string) parquet.Node {
	switch field {
	case "id":
		return textNode
	case "version":
		return parquet.Int(64)
	case "deleted":
		return parquet.Leaf(parquet.BooleanType)
	case "total":
		return amountNode
	case "items":
		return parquet.List(group([]string{"sku", "name", "quantity", "unitPrice"}, itemNode))
	case "shippingAddress":
		return parquet.Optional(group(contract.AddressFields, func(string) parquet.Node { return parquet.Optional(textNode) }))
	case "metadata":
		return parquet.Optional(parquet.Map(repeatedText, textNode))
	case "deliveryDate":
		return parquet.Optional(parquet.Date())
	case "status", "currency":
		return parquet.Optional(repeatedText)
	case "externalId", "customerId", "note":
		return parquet.Optional(textNode)
	default:
		return parquet.Optional(parquet.Timestamp(parquet.Millisecond))
	}
}

func itemNode(field string) parquet.Node {
	switch field {
	case "sku":
		return repeatedText
	case "name":
		return parquet.Optional(repeatedText)
	case "quantity":
		return parquet.Int(64)
	default:
		return amountNode
	}
}

// orderedGroup keeps its fields in a given order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	names []string
}

func group(names []string, node func(name string) parquet.Node) orderedGroup {
	nodes := parquet.Group{}
	for _, name := range names {
		nodes[name] = node(name)
	}
	return orderedGroup{nodes, names}
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name()) })
	return fields
}

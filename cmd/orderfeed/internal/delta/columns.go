package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// The columns come from the files, and not from this program's definition of an order. So those of a newer server
// appear by themselves. Every column may be null, as it is in files that were written before it existed.

// columnType is a type in Delta's schema. JSON has only the name of a simple one.
type columnType struct {
	Name string `json:"type"`
	// Fields are those of a struct.
	Fields []column `json:"fields,omitempty"`
	// Element is that of an array.
	Element      *columnType `json:"elementType,omitempty"`
	ContainsNull *bool       `json:"containsNull,omitempty"`
	// Key and Value are those of a map.
	Key               *columnType `json:"keyType,omitempty"`
	Value             *columnType `json:"valueType,omitempty"`
	ValueContainsNull *bool       `json:"valueContainsNull,omitempty"`
}

type column struct {
	Name     string          `json:"name"`
	Type     columnType      `json:"type"`
	Nullable bool            `json:"nullable"`
	Metadata json.RawMessage `json:"metadata"`
}

// nestedType is a columnType without its JSON methods.
type nestedType columnType

func (c columnType) MarshalJSON() ([]byte, error) {
	if c.Name == "struct" || c.Name == "array" || c.Name == "map" {
		return json.Marshal(nestedType(c))
	}
	return json.Marshal(c.Name)
}

func (c *columnType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &c.Name)
	}
	return json.Unmarshal(data, (*nestedType)(c))
}

// typeOf translates a node of a Parquet schema.
func typeOf(node parquet.Node) (columnType, error) {
	switch logical := cmp.Or(node.Type().LogicalType(), new(format.LogicalType)).Value.(type) {
	case *format.StringType:
		return columnType{Name: "string"}, nil
	case *format.DateType:
		return columnType{Name: "date"}, nil
	case *format.TimestampType:
		return columnType{Name: "timestamp"}, nil
	case *format.DecimalType:
		return columnType{Name: fmt.Sprintf("decimal(%d,%d)", logical.Precision, logical.Scale)}, nil
	case *format.ListType:
		element, err := typeOf(node.Fields()[0].Fields()[0])
		return columnType{Name: "array", Element: &element, ContainsNull: new(true)}, err
	case *format.MapType:
		entry, err := structType(node.Fields()[0])
		if err != nil {
			return columnType{}, err
		}
		return columnType{Name: "map", Key: &entry.Fields[0].Type, Value: &entry.Fields[1].Type, ValueContainsNull: new(true)}, nil
	}
	switch {
	case !node.Leaf():
		return structType(node)
	case node.Type().Kind() == parquet.Int64:
		return columnType{Name: "long"}, nil
	case node.Type().Kind() == parquet.Boolean:
		return columnType{Name: "boolean"}, nil
	}
	return columnType{}, fmt.Errorf("this release does not know the type %s; upgrade orderfeed", node.Type())
}

func structType(node parquet.Node) (columnType, error) {
	result := columnType{Name: "struct"}
	for _, field := range node.Fields() {
		fieldType, err := typeOf(field)
		if err != nil {
			return columnType{}, fmt.Errorf("column %s: %w", field.Name(), err)
		}
		result.Fields = append(result.Fields, column{Name: field.Name(), Type: fieldType, Nullable: true, Metadata: []byte("{}")})
	}
	return result, nil
}

// merge returns a file's type with the further fields, at any depth, that the table has. It keeps the table's comments.
func merge(inTable, inFile columnType) columnType {
	switch {
	case inTable.Name != inFile.Name:
	case inTable.Element != nil:
		inFile.Element = new(merge(*inTable.Element, *inFile.Element))
	case inTable.Name == "struct":
		inFile.Fields = slices.Clone(inFile.Fields)
		for _, old := range inTable.Fields {
			i := slices.IndexFunc(inFile.Fields, func(c column) bool { return strings.EqualFold(c.Name, old.Name) })
			if i < 0 {
				old.Nullable = true
				inFile.Fields = append(inFile.Fields, old)
				continue
			}
			inFile.Fields[i].Type = merge(old.Type, inFile.Fields[i].Type)
			inFile.Fields[i].Metadata = old.Metadata
		}
	}
	return inFile
}

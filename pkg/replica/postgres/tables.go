package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/orderfeed/orderfeed/pkg/contract/schema"
	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// sqlType is the type of a column.
type sqlType struct {
	name string
	oid  uint32
	// encode appends PostgreSQL's binary form of a value, given as plain text or, for jsonb, as JSON.
	encode func(out, text []byte) ([]byte, error)
}

var (
	textType    = sqlType{"text", pgtype.TextOID, appendText}
	dateType    = sqlType{"date", pgtype.DateOID, appendDate}
	numericType = sqlType{"numeric", pgtype.NumericOID, appendNumeric}
	timeType    = sqlType{"timestamptz", pgtype.TimestamptzOID, appendTime}
	bigintType  = sqlType{"bigint", pgtype.Int8OID, appendBigint}
	booleanType = sqlType{"boolean", pgtype.BoolOID, appendBoolean}
	jsonbType   = sqlType{"jsonb", pgtype.JSONBOID, appendJSONB}
	byteaType   = sqlType{"bytea", pgtype.ByteaOID, appendText}
)

func typeOf(field *schema.Field) (of sqlType) {
	//exhaustive:enforce
	switch field.Kind {
	case schema.Text, schema.Choice, schema.Currency:
		of = textType
	case schema.Date:
		of = dateType
	case schema.Money:
		of = numericType
	case schema.Time:
		of = timeType
	case schema.Integer:
		of = bigintType
	case schema.Boolean:
		of = booleanType
	case schema.Map, schema.Object, schema.List:
		of = jsonbType
	}
	return of
}

type column struct {
	name string
	sqlType
	// path leads to the value in the JSON of the order or the element. It is nil for a column that is no field.
	path []string
	// unset is the value, as plain text, where the JSON has none. It is nil for NULL.
	unset    []byte
	personal bool
}

func fieldColumns(fields []columns.Column) []column {
	all := make([]column, len(fields))
	for i, field := range fields {
		all[i] = column{name: field.Name, sqlType: typeOf(field.Field), path: field.Path, personal: field.Field.Personal}
		if text, isNull := field.Unset(); !isNull {
			all[i].unset = append([]byte{}, text...)
		}
	}
	return all
}

// listColumns are those of a list's table or view. They start with its key.
func listColumns(list columns.List) []column {
	key := []column{{name: columns.OrderID, sqlType: textType}, {name: list.Position, sqlType: bigintType}}
	return append(key, fieldColumns(list.Columns)...)
}

// readFrom is the SQL that computes the column from a jsonb value.
func (c column) readFrom(json string) string {
	path := "'{" + strings.Join(c.path, ",") + "}'"
	if c.oid == pgtype.JSONBOID {
		return json + " #> " + path
	}
	text := json + " #>> " + path
	if c.unset != nil {
		text = fmt.Sprintf("coalesce(%s, '%s')", text, c.unset)
	}
	return fmt.Sprintf("(%s)::%s", text, c.sqlType.name)
}

func (c column) quoted() string { return `"` + c.name + `"` }

func (c column) definition() string { return c.quoted() + " " + c.sqlType.name }

// table is one of the two tables that hold orders. Its stage has the same columns, and may take its place.
type table struct {
	name, stage string
	// columns starts with the keyColumns of the primary key, of which the first is the order's id.
	columns    []column
	keyColumns int
}

var (
	ordersTable = table{
		name: "orders", stage: "orderfeed_staging", keyColumns: 1,
		columns: append(fieldColumns(columns.Order),
			column{name: "data", sqlType: jsonbType, personal: true}, column{name: "checksum", sqlType: byteaType}),
	}
	itemsTable = table{
		name: columns.Items.Name, stage: "orderfeed_staging_items", keyColumns: 2, columns: listColumns(columns.Items),
	}
	tables = []table{ordersTable, itemsTable}
)

// keyName is the name of the primary key. It also marks the table as one that this package made.
func (t table) keyName() string { return "orderfeed_" + t.name + "_key" }

// create makes the table or its stage, without a key.
//
// Ids are compared as bytes, which is the fastest. Rows up to half a page are not compressed. The planner's statistics
// would keep samples of personal data after an erasure, so those columns have none.
func (t table) create(name string) string {
	definitions := []string{t.columns[0].definition() + ` COLLATE "C"`}
	for _, c := range t.columns[1:] {
		definitions = append(definitions, c.definition())
	}
	return fmt.Sprintf("CREATE TABLE @%s (%s) WITH (toast_tuple_target = 4080); %s",
		name, strings.Join(definitions, ", "), withoutStatistics(name, t.columns))
}

func withoutStatistics(table string, columns []column) string {
	var statements strings.Builder
	for _, c := range columns {
		if c.personal {
			fmt.Fprintf(&statements, "ALTER TABLE @%s ALTER %s SET STATISTICS 0;", table, c.quoted())
		}
	}
	return statements.String()
}

func (t table) addKey(name, keyName string) string {
	return fmt.Sprintf("ALTER TABLE @%s ADD CONSTRAINT %s PRIMARY KEY (%s);", name, keyName, names("", t.key()))
}

func (t table) key() []column { return t.columns[:t.keyColumns] }

func (t table) values() []column { return t.columns[t.keyColumns:] }

// names lists the columns, each after a prefix such as "o.".
func names(prefix string, columns []column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = prefix + c.quoted()
	}
	return strings.Join(quoted, ", ")
}

// differ is the condition that two rows differ in any byte, so that 2.5 is not 2.50.
func differ(a, b string, columns []column) string {
	return fmt.Sprintf("record_image_ne(ROW(%s), ROW(%s))", names(a+".", columns), names(b+".", columns))
}

func indexOf(columns []column, name string) int {
	return slices.IndexFunc(columns, func(c column) bool { return c.name == name })
}

// Package schema describes the fields of contract.Order as a tree, which it builds from that type at start-up. Code
// that handles every field walks this tree, so it needs no change when a field is added.
//
// A field's kind follows from its Go type. Its order tag holds any of these, separated by commas:
//
//	date, currency  the string is a date or a currency code
//	rate            the Money is a rate and not an amount, so it keeps the decimals that it was given
//	max=N           the most characters, elements or keys, or the largest integer
//	required        input must give a value
//	create          only a create may give a value; edits cannot change it
//	server          the server sets it; a create checks a given total, and any other value in input is ignored
//	personal        it is personal data
//	tombstone       a tombstone keeps it
//	notnull         tables have its zero value where it is unset, and never null
//	dictionary      its values repeat, so Parquet stores each one once
//
// A field with its zero value is unset.
package schema

import (
	"reflect"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Kind is what a field holds. A switch over kinds names them all and has no default. With //exhaustive:enforce above
// it, the linter then finds it when a kind is added.
type Kind uint8

// The kinds of fields.
const (
	Text Kind = iota
	Choice
	Currency
	Date
	Money
	Time
	Integer
	Boolean
	// Map has text by key.
	Map
	// Object has fields of its own.
	Object
	// List has objects.
	List
)

var kindNames = [...]string{
	Text: "text", Choice: "choice", Currency: "currency", Date: "date", Money: "money", Time: "time",
	Integer: "integer", Boolean: "boolean", Map: "map", Object: "object", List: "list",
}

func (k Kind) String() string { return kindNames[k] }

// Setter says who gives a field its value.
type Setter string

// The setters of fields.
const (
	// ByCaller is a field that a create or an edit sets.
	ByCaller Setter = "caller"
	// ByCreate is a field that a create may set, and later only the server.
	ByCreate Setter = "create"
	// ByServer is a field that only the server sets.
	ByServer Setter = "server"
)

const (
	// MaxInteger is the largest integer that every JSON reader keeps exact.
	MaxInteger = 1<<53 - 1
	// MaxKey is the most characters in a key of a Map.
	MaxKey = 255
)

// Type is the order, or a struct inside it.
type Type struct {
	// Name is the name of the Go type.
	Name string
	// Fields are in the order in which they are written. Names has their names.
	Fields []*Field
	Names  []string

	size uintptr
}

// Field is one field of a Type.
type Field struct {
	// Name is the name in JSON and in the database.
	Name   string
	GoName string
	GoType reflect.Type
	Kind   Kind
	// Type is that of an Object, or of a List's elements.
	Type *Type
	// Choices are the values of a Choice.
	Choices []string
	// Max is the field's limit. With 0, only the size of the whole order limits it.
	Max   int64
	SetBy Setter
	// OmitEmpty says that JSON leaves the field out where it is unset.
	OmitEmpty bool
	// The package comment explains these.
	Required, Rate, Personal, Tombstone, NotNull, Dictionary bool

	parent   *Type
	offset   uintptr
	isString bool
}

// Order is the root of the tree. Nothing may change it.
var Order = describe(reflect.TypeFor[contract.Order]())

// The fields that mean something to the store.
var (
	ID      = Order.Field("id")
	Version = Order.Field("version")
	Deleted = Order.Field("deleted")
)

// Field returns the field with the name, or nil if there is none.
func (t *Type) Field(name string) *Field {
	if i := slices.Index(t.Names, name); i >= 0 {
		return t.Fields[i]
	}
	return nil
}

// Where returns the fields that pass the test.
func (t *Type) Where(test func(*Field) bool) []*Field {
	return slices.DeleteFunc(slices.Clone(t.Fields), func(field *Field) bool { return !test(field) })
}

// Names returns the name of each field.
func Names(fields []*Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// LiveFields returns the fields that a live order has under a request for the chosen ones.
func LiveFields(chosen []string) []*Field {
	return Order.Where(func(field *Field) bool { return field != Deleted && contract.Selects(chosen, field.Name) })
}

// TombstoneFields returns the fields that a tombstone has under a request for the chosen ones.
func TombstoneFields(chosen []string) []*Field {
	return Order.Where(func(field *Field) bool { return field.Tombstone && contract.Selects(chosen, field.Name) })
}

// Tombstone returns what is left of an order when it is deleted.
func Tombstone(order contract.Order) contract.Order {
	for _, field := range Order.Fields {
		if !field.Tombstone {
			field.Clear(Of(&order))
		}
	}
	order.Deleted = true
	return order
}

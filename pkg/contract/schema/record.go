package schema

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Record points to an order, or to an object inside one. The methods of a Field reach its value in a Record of the
// field's own Type. They panic on another Record, or if the field is of another kind.
//
// They find a value by its offset, as an export reads millions of them and reflect.Value is too slow for that.
type Record struct {
	of *Type
	at unsafe.Pointer
}

// Of returns the order as a Record.
func Of(order *contract.Order) Record { return Record{Order, unsafe.Pointer(order)} }

// Type is what the record points to.
func (r Record) Type() *Type { return r.of }

func (f *Field) in(r Record, rightKind bool) unsafe.Pointer {
	if !rightKind || r.of != f.parent {
		panic("schema: a field was used as another kind, or in a record of another type")
	}
	return unsafe.Add(r.at, f.offset)
}

// IsString reports whether Text reaches the value.
func (f *Field) IsString() bool { return f.isString }

// Text points to the value of a Text, Choice, Currency, Date or Money.
func (f *Field) Text(r Record) *string { return (*string)(f.in(r, f.isString)) }

// Money points to the value of a Money.
func (f *Field) Money(r Record) *contract.Money { return (*contract.Money)(f.in(r, f.Kind == Money)) }

// Time points to the value of a Time.
func (f *Field) Time(r Record) *contract.Time { return (*contract.Time)(f.in(r, f.Kind == Time)) }

// Integer points to the value of an Integer.
func (f *Field) Integer(r Record) *int64 { return (*int64)(f.in(r, f.Kind == Integer)) }

// Boolean points to the value of a Boolean.
func (f *Field) Boolean(r Record) *bool { return (*bool)(f.in(r, f.Kind == Boolean)) }

// Map points to the value of a Map.
func (f *Field) Map(r Record) *map[string]string { return (*map[string]string)(f.in(r, f.Kind == Map)) }

// Object points to the value of an Object.
func (f *Field) Object(r Record) Record { return Record{f.Type, f.in(r, f.Kind == Object)} }

// sliceHeader has the layout of every slice.
type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

func (f *Field) list(r Record) *sliceHeader { return (*sliceHeader)(f.in(r, f.Kind == List)) }

// Len is the length of a List.
func (f *Field) Len(r Record) int { return f.list(r).length }

// Element points to an element of a List.
func (f *Field) Element(r Record, index int) Record {
	list := f.list(r)
	if uint(index) >= uint(list.length) {
		panic("schema: a list has no element at this index")
	}
	return Record{f.Type, unsafe.Add(list.data, uintptr(index)*f.Type.size)}
}

// Resize gives a List a length. It keeps the elements that fit, and new ones are blank. They are all in new memory, so
// other copies of the order do not see later changes to them.
func (f *Field) Resize(r Record, length int) {
	old := *f.list(r)
	f.Clear(r)
	if length == 0 {
		return
	}
	resized := f.value(r)
	resized.Grow(length)
	resized.SetLen(length)
	if old.length > 0 {
		source := old // Only this branch needs a header on the heap.
		reflect.Copy(resized, reflect.NewAt(f.GoType, unsafe.Pointer(&source)).Elem())
	}
}

// SetLen gives a List a length as slicing does, in place. Only past its capacity does it Resize.
func (f *Field) SetLen(r Record, length int) {
	if list := f.list(r); 0 < length && length <= list.capacity {
		list.length = length
	} else {
		f.Resize(r, length)
	}
}

func (f *Field) value(r Record) reflect.Value { return reflect.NewAt(f.GoType, f.in(r, true)).Elem() }

// Pointer points to a value of any kind, for a library that takes such a pointer.
func (f *Field) Pointer(r Record) any { return f.value(r).Addr().Interface() }

// IsSet reports whether the field has anything but its zero value.
func (f *Field) IsSet(r Record) (set bool) {
	//exhaustive:enforce
	switch f.Kind {
	case Text, Choice, Currency, Date, Money:
		set = *f.Text(r) != ""
	case Time:
		set = !f.Time(r).IsZero()
	case Integer:
		set = *f.Integer(r) != 0
	case Boolean:
		set = *f.Boolean(r)
	case Map:
		set = len(*f.Map(r)) > 0
	case List:
		set = f.Len(r) > 0
	case Object:
		for _, inner := range f.Type.Fields {
			set = set || inner.IsSet(f.Object(r))
		}
	}
	return set
}

// Clear unsets the field.
func (f *Field) Clear(r Record) {
	if f.Kind == List { // Every read of a list starts here, so it does without reflection.
		*f.list(r) = sliceHeader{}
		return
	}
	f.value(r).SetZero()
}

// Copy gives the field in one record the value that it has in another. The two then share its lists and maps.
func (f *Field) Copy(to, from Record) { f.value(to).Set(f.value(from)) }

// Equal reports whether the field has the same value in both records. Zeros that end an amount's decimals do not count.
func (f *Field) Equal(a, b Record) (equal bool) {
	//exhaustive:enforce
	switch f.Kind {
	case Text, Choice, Currency, Date:
		equal = *f.Text(a) == *f.Text(b)
	case Money:
		equal = shortest(*f.Text(a)) == shortest(*f.Text(b))
	case Time:
		equal = f.Time(a).Equal(f.Time(b).Time)
	case Integer:
		equal = *f.Integer(a) == *f.Integer(b)
	case Boolean:
		equal = *f.Boolean(a) == *f.Boolean(b)
	case Map:
		equal = maps.Equal(*f.Map(a), *f.Map(b))
	case Object:
		equal = f.Object(a).equal(f.Object(b))
	case List:
		equal = f.Len(a) == f.Len(b)
		for i := 0; equal && i < f.Len(a); i++ {
			equal = f.Element(a, i).equal(f.Element(b, i))
		}
	}
	return equal
}

func (r Record) equal(other Record) bool {
	return !slices.ContainsFunc(r.of.Fields, func(field *Field) bool { return !field.Equal(r, other) })
}

func shortest(amount string) string {
	if !strings.Contains(amount, ".") {
		return amount
	}
	return strings.TrimSuffix(strings.TrimRight(amount, "0"), ".")
}

// Walk visits every field of the record, at every depth. It visits an object or a list before what that holds.
func (r Record) Walk(visit func(*Field, Record)) {
	for _, field := range r.of.Fields {
		visit(field, r)
		if field.Kind == Object {
			field.Object(r).Walk(visit)
		}
		if field.Kind == List {
			for i := range field.Len(r) {
				field.Element(r, i).Walk(visit)
			}
		}
	}
}

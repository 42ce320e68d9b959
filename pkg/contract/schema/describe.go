package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// describe panics on a faulty definition. That stops go generate and every test, so it cannot reach a release.
func describe(goType reflect.Type) *Type {
	described := &Type{Name: goType.Name(), size: goType.Size()}
	for source := range goType.Fields() {
		field, err := describeField(source, goType == reflect.TypeFor[contract.Order]())
		if err != nil {
			panic(fmt.Sprintf("schema: %s.%s: %v", goType.Name(), source.Name, err))
		}
		if described.Field(field.Name) != nil {
			panic(fmt.Sprintf("schema: %s has two fields with the name %q", goType.Name(), field.Name))
		}
		field.parent = described
		described.Fields = append(described.Fields, field)
		described.Names = append(described.Names, field.Name)
	}
	return described
}

func describeField(source reflect.StructField, onOrder bool) (*Field, error) {
	name, omit, _ := strings.Cut(source.Tag.Get("json"), ",")
	field := &Field{
		Name: name, GoName: source.Name, GoType: source.Type, SetBy: ByCaller, OmitEmpty: omit != "",
		offset: source.Offset, isString: source.Type.Kind() == reflect.String,
	}
	if err := field.readType(); err != nil {
		return nil, err
	}
	for option := range strings.FieldsFuncSeq(source.Tag.Get("order"), func(r rune) bool { return r == ',' }) {
		if err := field.readOption(option); err != nil {
			return nil, err
		}
	}
	switch {
	case name == "":
		return nil, errors.New("needs a name in its json tag")
	case source.Type.Kind() == reflect.Struct && omit != "omitzero":
		return nil, errors.New("needs omitzero in its json tag")
	case !field.OmitEmpty && !field.Required:
		return nil, errors.New("needs omitempty in its json tag, or required in its order tag")
	case !onOrder && (field.Tombstone || field.SetBy == ByCreate):
		return nil, errors.New("only the order's own fields can have tombstone or create")
	case field.NotNull && (field.Kind == Time || field.Kind == Date):
		return nil, errors.New("a time or a date has no zero value for notnull")
	}
	return field, nil
}

func (f *Field) readType() error {
	choice, isChoice := reflect.TypeAssert[interface{ Choices() []string }](reflect.Zero(f.GoType))
	switch goType := f.GoType; {
	case goType == reflect.TypeFor[string]():
		f.Kind = Text
	case goType == reflect.TypeFor[contract.Money]():
		f.Kind = Money
	case goType == reflect.TypeFor[contract.Time]():
		f.Kind = Time
	case goType == reflect.TypeFor[int64]():
		f.Kind, f.Max = Integer, MaxInteger
	case goType == reflect.TypeFor[bool]():
		f.Kind, f.NotNull = Boolean, true
	case goType == reflect.TypeFor[map[string]string]():
		f.Kind = Map
	case f.isString && isChoice:
		f.Kind, f.Choices = Choice, choice.Choices()
	case goType.Kind() == reflect.Struct:
		f.Kind, f.Type = Object, describe(goType)
	case goType.Kind() == reflect.Slice && goType.Elem().Kind() == reflect.Struct:
		f.Kind, f.Type = List, describe(goType.Elem())
	default:
		return fmt.Errorf("no kind of field has the type %s", goType)
	}
	return nil
}

func (f *Field) readOption(option string) (err error) {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case Date.String(), Currency.String():
		if f.Kind != Text {
			return fmt.Errorf("only a string can be a %s", name)
		}
		f.Kind = Kind(slices.Index(kindNames[:], name))
	case string(ByCreate), string(ByServer):
		f.SetBy = Setter(name)
	case "max":
		if f.Kind != Text && f.Kind != Integer && f.Kind != Map && f.Kind != List {
			return fmt.Errorf("a field of the kind %s has no max", f.Kind)
		}
		f.Max, err = strconv.ParseInt(value, 10, 64)
	case "required":
		f.Required = true
	case "rate":
		f.Rate = true
	case "personal":
		f.Personal = true
	case "tombstone":
		f.Tombstone = true
	case "notnull":
		f.NotNull = true
	case "dictionary":
		f.Dictionary = true
	default:
		return fmt.Errorf("unknown option %q in its order tag", option)
	}
	return err
}

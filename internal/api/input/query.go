package input

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Query reads a query string. An empty parameter counts as absent. Call Err after the last read.
type Query struct {
	Faults Faults
	values url.Values
}

// NewQuery parses a query string and notes each parameter that is not among the known ones.
func NewQuery(raw string, known []string) *Query {
	values, err := url.ParseQuery(raw)
	query := &Query{values: values}
	if err != nil {
		query.Faults.Add("query", "is not URL-encoded: %s", Clip(err.Error()))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			query.Faults.Add(Clip(name), "%s", unknown("parameter", name, known))
		} else if !utf8.ValidString(strings.Join(values[name], ",")) {
			query.Faults.Add(name, "is not UTF-8")
		}
	}
	return query
}

// Err is the INVALID_PARAMETER error that names every fault so far, or nil.
func (q *Query) Err() error { return q.Faults.Err(contract.CodeInvalidParameter) }

// Has reports whether any of the parameters has a value.
func (q *Query) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return q.values.Get(name) != "" })
}

// Blank reports whether the parameter is there without a value.
func (q *Query) Blank(name string) bool { return q.values.Has(name) && !q.Has(name) }

// Text returns a parameter as it is.
func (q *Query) Text(name string) string {
	given := q.values[name]
	if slices.ContainsFunc(given, func(value string) bool { return value != given[0] }) {
		q.Faults.Add(name, "is given more than once")
	}
	return q.values.Get(name)
}

// Int returns a whole number within bounds, or the fallback.
func (q *Query) Int(name string, fallback, least, most int) int {
	return Param(q, name, fallback, func(text string) (int, error) {
		value, err := strconv.Atoi(text)
		if err != nil || value < least || value > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return value, nil
	})
}

// Bool returns true, false or the fallback.
func (q *Query) Bool(name string, fallback bool) bool {
	return Param(q, name, fallback, func(text string) (bool, error) {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return false, fmt.Errorf("must be true or false")
		}
		return value, nil
	})
}

// Param returns a parsed parameter, or the fallback if it is absent or faulty.
func Param[Value any](q *Query, name string, fallback Value, parse func(string) (Value, error)) Value {
	return parseParam(q, name, q.Text(name), fallback, parse)
}

// ListParam returns the values of a comma-separated parameter, which may also be repeated.
func ListParam[Value ~string](q *Query, name string, parse func(string) (Value, error)) []Value {
	return parseParam(q, name, strings.Join(q.values[name], ","), nil, ListOf(parse))
}

func parseParam[Value any](q *Query, name, text string, fallback Value, parse func(string) (Value, error)) Value {
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		q.Faults.Add(name, "%s", err)
		return fallback
	}
	return value
}

package input

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// MaxIdentifier is the most characters in a caller's own id, such as a SKU or a customer id.
const MaxIdentifier = 255

var (
	errNotTime = errors.New("must be an RFC 3339 time such as 2027-01-09T08:30:00Z, or a date such as 2027-01-09")
	errNoZone  = errors.New("has no time zone; end it with Z or an offset such as +01:00")

	// A space stands for the sign because an unescaped + in a query string arrives as one.
	timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(?:( ?Z)|( ?[+-]| +)(\d\d):?(\d\d)?)?$`)
)

// ParseTime reads a time with any offset, or a bare date as its UTC midnight, to the millisecond.
func ParseTime(text string) (time.Time, error) {
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil {
		parsed, err = parseLooseTime(strings.ToUpper(strings.TrimSpace(text)))
	}
	if err != nil {
		return time.Time{}, err
	}
	parsed = parsed.UTC().Truncate(time.Millisecond)
	if parsed.Year() < 1 || parsed.Year() > 9999 {
		return time.Time{}, errors.New("must be in the years 1 to 9999")
	}
	return parsed, nil
}

func parseLooseTime(text string) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, nil
	}
	match := timePattern.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, errNotTime
	}
	date, clock, seconds, utc, sign, hours, minutes := match[1], match[2], match[3], match[4], match[5], match[6], match[7]
	zone := "Z"
	if utc == "" {
		if sign == "" {
			return time.Time{}, errNoZone
		}
		zone = (strings.TrimSpace(sign) + "+")[:1] + hours + ":" + (minutes + "00")[:2]
	}
	if seconds == "" {
		seconds = ":00"
	}
	parsed, err := time.Parse(time.RFC3339, date+"T"+clock+seconds+zone)
	if err != nil {
		return time.Time{}, errNotTime
	}
	return parsed, nil
}

// ParseRangeEnd is ParseTime for the excluded end of a range, where a bare date includes that whole UTC day.
func ParseRangeEnd(text string) (time.Time, error) {
	end, err := ParseTime(text)
	if err == nil && len(strings.TrimSpace(text)) == len(time.DateOnly) {
		end = end.AddDate(0, 0, 1)
	}
	return end, err
}

// OneOf makes a parser of the choices that ignores letter case.
func OneOf[Choice ~string](choices ...Choice) func(string) (Choice, error) {
	return func(text string) (Choice, error) {
		text = strings.TrimSpace(text)
		if i := slices.IndexFunc(choices, func(choice Choice) bool { return strings.EqualFold(string(choice), text) }); i >= 0 {
			return choices[i], nil
		}
		listed := strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
		return "", fmt.Errorf("%q is not one of %s", Clip(text), listed)
	}
}

// ListOf makes a parser of comma-separated values, which it sorts and keeps once each.
func ListOf[Value ~string](parse func(string) (Value, error)) func(string) ([]Value, error) {
	return func(text string) (values []Value, err error) {
		for part := range strings.SplitSeq(text, ",") {
			part = strings.TrimSpace(part)
			if part == "" {
				continue
			}
			value, err := parse(part)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		if values == nil {
			return nil, errors.New("must list at least one value")
		}
		slices.Sort(values)
		return slices.Compact(values), nil
	}
}

// ParseStatus reads an order's status.
var ParseStatus = OneOf(contract.Statuses...)

// ParseOrderField reads the name of one of an order's top-level fields.
func ParseOrderField(name string) (string, error) {
	if !slices.Contains(schema.Order.Names, name) {
		return "", fmt.Errorf("%q is an %s", Clip(name), unknown("field", name, schema.Order.Names))
	}
	return name, nil
}

// ParseIdentifier reads one of the caller's own ids.
func ParseIdentifier(text string) (string, error) { return text, checkLength(text, MaxIdentifier) }

package cell

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own.

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
)

// DateOrder says how to read 03/01/19.
type DateOrder string

// The orders of a date's parts.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// The questions that a time can raise.
const (
	AskDateOrder Question = "has two readings; add --date-order dmy if the day is first, or --date-order mdy if the month is"
	AskZone      Question = "has no time zone; add --timezone with the shop's zone, such as Europe/London or UTC"
)

var errNotTime = errors.New("is not a date or time such as 2027-01-09 or 2027-01-09 14:30")

// Times reads dates and times.
type Times struct {
	// Zone and Order are unset unless the user has named them.
	Zone  *time.Location
	Order DateOrder
	// Seen is the order of the last date that had only one reading. It is a hint and settles nothing: a spreadsheet with
	// the other order rewrites exactly those dates that have two readings.
	Seen DateOrder
}

// ParseZone takes an IANA name or an offset.
func ParseZone(name string) (*time.Location, error) {
	if offset, err := time.Parse("-07:00", name); err == nil {
		_, seconds := offset.Zone()
		return time.FixedZone(name, seconds), nil
	}
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a time zone such as Europe/London, UTC or +02:00", name)
	}
	return zone, nil
}

var (
	// dateAndClock splits a time into its date, hour, minute, second, fraction, half of the day and zone.
	dateAndClock = regexp.MustCompile(`^(.+?)(?:(?:t|,? +(?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? *([ap]m)?` +
		` *(z|utc|gmt|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?)?)?$`)
	serial = regexp.MustCompile(`^[2-7]\d{4}([.,]\d+)?$`) // from 1954 to 2118
)

// Read reads a time. A bare date is the start of that day, in UTC unless there is a Zone. If only the zone is missing,
// the time is returned with AskZone, as if it were in UTC.
func (t *Times) Read(text string) (time.Time, error) {
	// Our own exports and Shopify's are large, and these two layouts are read ten times as fast.
	if len(text) >= 20 && text[4] == '-' {
		layout := time.RFC3339
		if text[10] == ' ' {
			layout = "2006-01-02 15:04:05 -0700"
		}
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	if serial.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		text = sheet.SerialTime(days, false)
	}
	const longest = 64
	if len(text) > longest {
		return time.Time{}, errNotTime
	}
	parts := dateAndClock.FindStringSubmatch(strings.ToLower(plainSigns.Replace(text)))
	if parts == nil {
		return time.Time{}, errNotTime
	}
	day, dateErr := t.readDate(parts[1])
	if dateErr != nil && !errors.Is(dateErr, AskDateOrder) {
		return time.Time{}, dateErr
	}
	hour, minute, second, half := number(parts[2]), number(parts[3]), number(parts[4]), parts[6]
	if hour > 23 || minute > 59 || second > 59 || half != "" && hour > 12 {
		return time.Time{}, errNotTime
	}
	if half != "" {
		hour %= 12
	}
	if half == "pm" {
		hour += 12
	}
	zone, zoneErr := t.zone(parts[7], parts[2] != "")
	nanosecond := number((parts[5] + "000000000")[:9])
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, nanosecond, zone), errors.Join(dateErr, zoneErr)
}

func (t *Times) zone(given string, hasClock bool) (*time.Location, error) {
	switch {
	case given == "" && hasClock && t.Zone == nil:
		return time.UTC, AskZone
	case given == "":
		return cmp.Or(t.Zone, time.UTC), nil
	}
	offset := strings.TrimLeft(given, "zutcgm")
	digits := strings.Replace(strings.TrimLeft(offset, "+-"), ":", "", 1)
	if len(digits) <= 2 {
		digits += "00"
	}
	hours, minutes := number(digits)/100, number(digits)%100
	if hours > 14 || minutes > 59 {
		return time.UTC, errNotTime
	}
	if strings.HasPrefix(offset, "-") {
		hours, minutes = -hours, -minutes
	}
	return time.FixedZone("", hours*3600+minutes*60), nil
}

// ReadDate reads the day of a date or a time, as it is written.
func (t *Times) ReadDate(text string) (string, error) {
	local := Times{Zone: time.UTC, Order: t.Order, Seen: t.Seen}
	at, err := local.Read(text)
	t.Seen = local.Seen
	return at.Format(time.DateOnly), err
}

// namedMonths are the layouts of dates with a month's name, once their separators are single spaces.
var namedMonths = []string{
	"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2 Jan 06", "2006 Jan 2",
	"Mon 2 Jan 2006", "Monday 2 January 2006", "Mon Jan 2 2006", "Monday January 2 2006", "20060102",
}

func (t *Times) readDate(text string) (time.Time, error) {
	parts := strings.FieldsFunc(text, func(char rune) bool { return strings.ContainsRune("-/., ", char) })
	if len(parts) != 3 || strings.TrimLeft(text, "0123456789-/. ") != "" {
		for _, layout := range namedMonths {
			if day, err := time.Parse(layout, strings.Join(parts, " ")); err == nil {
				return day, nil
			}
		}
		return time.Time{}, errNotTime
	}
	if len(parts[0]) == 4 {
		return date(parts[0], parts[1], parts[2])
	}
	dayFirst, dayFirstErr := date(parts[2], parts[1], parts[0])
	monthFirst, monthFirstErr := date(parts[2], parts[0], parts[1])
	// Those who write points put the day first.
	withPoints := strings.Contains(text, ".")
	switch {
	case dayFirstErr != nil && monthFirstErr != nil:
		return time.Time{}, errNotTime
	case t.Order == DayFirst && dayFirstErr != nil, t.Order == MonthFirst && monthFirstErr != nil:
		return time.Time{}, fmt.Errorf("does not fit --date-order %s", t.Order)
	case t.Order == MonthFirst:
		return monthFirst, nil
	case t.Order == DayFirst, dayFirstErr == nil && (withPoints || dayFirst.Equal(monthFirst)):
		return dayFirst, nil
	case monthFirstErr != nil:
		t.Seen = DayFirst
		return dayFirst, nil
	case dayFirstErr != nil:
		t.Seen = MonthFirst
		if !withPoints {
			return monthFirst, nil
		}
	}
	return monthFirst, AskDateOrder
}

// date refuses a day that does not exist.
func date(year, month, day string) (time.Time, error) {
	layout := "2006 1 2"
	if len(year) == 2 {
		layout = "06 1 2"
	}
	parsed, err := time.Parse(layout, year+" "+month+" "+day)
	if err != nil {
		return time.Time{}, errNotTime
	}
	return parsed, nil
}

// number reads digits that a pattern has matched. No digits are 0.
func number(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}

package cell

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

// expect takes a want that begins with ! as part of an error.
func expect(t *testing.T, text, got string, err error, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "!"); fails && (err == nil || !strings.Contains(err.Error(), cause)) ||
		!fails && (err != nil || got != want) {
		t.Errorf("%q gives %q, %v; want %s", text, got, err, want)
	}
}

func TestANumberIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"6": "6", "-2.5": "-2.5", "2,55": "2.55", "0,001": "0.001", "1.234": "1.234", "1234,567": "1234.567", "+3": "3",
		"1,234.50": "1234.50", "1.234,50": "1234.50", "1\u00a0234,5": "1234.5", "1'234.5": "1234.5", "1,234,567": "1234567",
		"12,34,567.5": "1234567.5", "$1,234.50": "1234.50", "-$5": "-5", "$-5": "-5", "12,50 €": "12.50", "EUR 3": "3",
		"(4.20)": "-4.20", "4-": "-4", "\u22124": "-4", "１２．５": "12.5", "1.2345E+03": "1234.5", "19%": "0.19", "1.234e0": "1.234",
		"731.9399999999999": "731.94", "5.999999999999999": "6", "0.30000000000000004": "0.3",
		"0.1234567": "0.1234567", "12345678901234567890.123456": "12345678901234567890.123456",
		"1,234": "!--decimal", "1,23,4": "!not a number", "1.2.3": "!not a number", "12 34": "!not a number",
		"--4": "!not a number", "(4": "!not a number", "about 4": "!not a number", "inf": "!not a number", ".": "!not a number",
	} {
		number, err := new(Numbers).Read(text)
		expect(t, text, number.Decimal, err, want)
	}
}

func TestADoubtfulNumberIsReadOnlyWhenTheTableOrAFlagSettlesIt(t *testing.T) {
	for _, c := range []struct {
		numbers           Numbers
		other, text, want string
	}{
		{Numbers{Mark: Point}, "", "1,234", "1234"},
		{Numbers{Mark: Comma}, "", "1,234", "1.234"},
		{Numbers{Mark: Comma}, "", "1.234", "1234"},
		{Numbers{Mark: Comma}, "", "1.234e0", "1.234"},
		{Numbers{Mark: Comma}, "", "2.55", "!does not fit"},
		{Numbers{}, "2,55", "1,234", "1.234"},
		{Numbers{}, "9,999.50", "1,234", "1234"},
		{Numbers{}, "9.999,50", "1.234", "1234"},
		{Numbers{}, "2.55", "1,234", "!--decimal point if ','"},
		{Numbers{}, "2,55", "1.234", "!--decimal comma if '.'"},
		{Numbers{CommaLikely: true}, "", "1.234", "!--decimal"},
		{Numbers{CommaLikely: true}, "2.55", "1.234", "1.234"},
	} {
		c.numbers.Observe([]byte(c.other))
		number, err := c.numbers.Read(c.text)
		expect(t, c.text+" beside "+c.other, number.Decimal, err, c.want)
	}
}

func TestATimeIsReadOrAsksForItsFlag(t *testing.T) {
	for _, c := range []struct{ text, zone, order, want string }{
		{"2019-01-03T10:15:00.5Z", "", "", "2019-01-03T10:15:00.5Z"},
		{"2019-01-03 10:15:00 -0500", "", "", "2019-01-03T15:15:00Z"},
		{"2019-01-03 10:15:00+05:30", "", "", "2019-01-03T04:45:00Z"},
		{"2019-01-03 10:15:00 UTC", "", "", "2019-01-03T10:15:00Z"},
		{"2019-01-03", "", "", "2019-01-03T00:00:00Z"},
		{"2019-07-03", "Europe/London", "", "2019-07-02T23:00:00Z"},
		{"2019/7/3 8:26", "+02:00", "", "2019-07-03T06:26:00Z"},
		{"12/1/2010 12:26 AM", "utc", "mdy", "2010-12-01T00:26:00Z"},
		{"03/01/19 1:05:09 pm", "UTC", "dmy", "2019-01-03T13:05:09Z"},
		{"25/01/19", "", "", "2019-01-25T00:00:00Z"},
		{"01/01/19", "", "", "2019-01-01T00:00:00Z"},
		{"03.01.2019", "", "", "2019-01-03T00:00:00Z"},
		{"Jan 3, 2019, 10:15", "UTC", "", "2019-01-03T10:15:00Z"},
		{"03-JAN-19", "", "", "2019-01-03T00:00:00Z"},
		{"43468.75", "UTC", "", "2019-01-03T18:00:00Z"},
		{"03/01/19", "", "", "!--date-order"},
		{"01.25.2019", "", "", "!--date-order"},
		{"2019-01-03 10:15", "", "", "!--timezone"},
		{"25/01/19", "", "mdy", "!does not fit"},
		{"2019-02-30", "", "", "!not a date"},
		{"2019-01-03 25:00", "UTC", "", "!not a date"},
		{"2019-01-03 10:15 EST", "UTC", "", "!not a date"},
	} {
		times := Times{Order: DateOrder(c.order)}
		var zoneErr error
		if c.zone != "" {
			times.Zone, zoneErr = ParseZone(c.zone)
		}
		at, err := times.Read(c.text)
		expect(t, c.text, at.UTC().Format(time.RFC3339Nano), cmp.Or(zoneErr, err), c.want)
	}
}

package xlsx

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	// maxCharacters is the length of a cell's text, in UTF-16 units.
	maxCharacters = 32_767
	// maxDigits is how many significant digits of a number a spreadsheet keeps.
	maxDigits = 15

	millisecondsPerDay = 24 * 60 * 60 * 1000
)

var (
	// A date is a count of days from dayZero. Spreadsheets differ on the dates before firstDate, or have none.
	dayZero   = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	firstDate = time.Date(1900, time.March, 1, 0, 0, 0, 0, time.UTC)
)

// Text sets a cell that a spreadsheet never runs or converts.
func (s *Sheet) Text(column int, text string) error {
	switch {
	case text == "":
	case len(text) > maxCharacters && len(utf16.Encode([]rune(text))) > maxCharacters:
		return LimitError("has more than the 32,767 characters that a cell holds")
	case needsEscapes(text):
		s.sharedText(column, text)
	default:
		s.inlineText(column, text, textStyle)
	}
	return nil
}

func (s *Sheet) inlineText(column int, text string, style style) {
	xml := append(s.openCell(column, style, len(text)), ` t="inlineStr"><is>`...)
	s.rows.block = append(appendText(xml, text), "</is></c>"...)
}

func (s *Sheet) sharedText(column int, text string) {
	shared := &s.book.shared
	shared.block = append(shared.block, "<si>"...)
	shared.block = append(appendText(shared.block, escape(text)), "</si>"...)
	xml := append(s.openCell(column, textStyle, len(text)), ` t="s"><v>`...)
	s.closeValue(strconv.AppendInt(xml, int64(s.book.sharedCount), 10))
	s.book.sharedCount++
}

// Number sets a cell to a decimal number, such as "-2.50". The cell shows as many decimals as that has.
func (s *Sheet) Number(column int, number string) error {
	significant := strings.Trim(number, "-0.")
	if len(significant)-strings.Count(significant, ".") > maxDigits {
		return LimitError("has more than the 15 digits that a spreadsheet keeps of a number")
	}
	_, decimals, _ := strings.Cut(number, ".")
	xml := append(s.openCell(column, numberStyle+style(min(len(decimals), maxDecimals)), len(number)), "><v>"...)
	s.closeValue(append(xml, number...))
	return nil
}

// Boolean sets a cell to TRUE or FALSE.
func (s *Sheet) Boolean(column int, value bool) {
	digit := byte('0')
	if value {
		digit = '1'
	}
	xml := append(s.openCell(column, generalStyle, len("FALSE")), ` t="b"><v>`...)
	s.closeValue(append(xml, digit))
}

// Time sets a cell to a time in UTC, with its milliseconds. A time that is too early for spreadsheets becomes text.
func (s *Sheet) Time(column int, at time.Time) {
	s.days(column, at, timeStyle, "2006-01-02T15:04:05.000Z")
}

// Date is Time for the start of a day, shown without a time.
func (s *Sheet) Date(column int, day time.Time) { s.days(column, day, dateStyle, time.DateOnly) }

func (s *Sheet) days(column int, at time.Time, style style, layout string) {
	if at.Before(firstDate) {
		s.inlineText(column, at.UTC().Format(layout), textStyle)
		return
	}
	days := float64(at.UnixMilli()-dayZero.UnixMilli()) / millisecondsPerDay
	xml := append(s.openCell(column, style, len(layout)), "><v>"...)
	s.closeValue(strconv.AppendFloat(xml, days, 'f', -1, 64))
}

// openCell returns the sheet's XML with the start of a cell's tag, to which more attributes may be added.
func (s *Sheet) openCell(index int, style style, width int) []byte {
	column := &s.columns[index]
	column.width = max(column.width, width)
	xml := append(s.rows.block, `<c r="`...)
	xml = append(xml, column.letters...)
	xml = append(xml, s.rowName...)
	xml = append(xml, `" s="`...)
	xml = strconv.AppendInt(xml, int64(style), 10)
	return append(xml, '"')
}

func (s *Sheet) closeValue(xml []byte) { s.rows.block = append(xml, "</v></c>"...) }

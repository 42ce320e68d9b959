package sheet

import (
	"archive/zip"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// numberFormat is what a cell's format says of the meaning of its number.
type numberFormat struct {
	isTime bool
	// digits is the length to which a format such as 00000 pads a postal code.
	digits int
}

var (
	// literals are the parts of a format code that are shown as they are, its colours and conditions, and the
	// decimals of seconds.
	literals  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|s\.0+`)
	onlyZeros = regexp.MustCompile(`^0{2,32}$`)
)

func (w *Workbook) readFormats(file *zip.File) error {
	var styles struct {
		Codes []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if err := decode(file, &styles); err != nil {
		return err
	}
	formats := map[int]numberFormat{}
	// ECMA-376, 18.8.30, lists the built-in formats of dates and times.
	for _, ids := range [][2]int{{14, 22}, {27, 36}, {45, 47}, {50, 58}, {71, 81}} {
		for id := ids[0]; id <= ids[1]; id++ {
			formats[id] = numberFormat{isTime: true}
		}
	}
	for _, custom := range styles.Codes {
		code := literals.ReplaceAllString(strings.ToLower(custom.Code), "")
		isTime := strings.ContainsAny(code, "ydhs") && !strings.ContainsAny(code, "0#")
		formats[custom.ID] = numberFormat{isTime: isTime, digits: len(onlyZeros.FindString(custom.Code))}
	}
	for _, style := range styles.Cells {
		w.formats = append(w.formats, formats[style.Format])
	}
	return nil
}

// appendNumber writes a cell that is stored as a number. numeric is false if its format makes it a time.
func (w *Workbook) appendNumber(to []byte, stored string, style int) (text []byte, numeric bool) {
	var format numberFormat
	if style >= 0 && style < len(w.formats) {
		format = w.formats[style]
	}
	value, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil:
		return append(to, stored...), false
	case format.isTime && value >= 0 && value <= lastDay:
		return append(to, SerialTime(value, w.from1904)...), false
	case strings.Trim(stored, "0123456789") == "":
		to = append(to, strings.Repeat("0", max(0, format.digits-len(stored)))...)
		return append(to, stored...), true
	case len(stored) > 15:
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	}
	return strconv.AppendFloat(to, value, 'f', -1, 64), true
}

// lastDay is 31 December 9999.
const lastDay = 2958465

// SerialTime writes a spreadsheet's count of days as a date, a time of day, or both.
func SerialTime(serial float64, from1904 bool) string {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	days, fraction := math.Modf(serial)
	at := epoch.AddDate(0, 0, int(days)).Add(time.Duration(fraction * float64(24*time.Hour))).Round(time.Millisecond)
	switch {
	case days == 0:
		return at.Format("15:04:05.999")
	case fraction == 0:
		return at.Format(time.DateOnly)
	}
	return at.Format("2006-01-02 15:04:05.999")
}

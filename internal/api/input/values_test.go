package input

import (
	"testing"
	"time"
)

func TestTimesAreReadInEveryUnambiguousSpelling(t *testing.T) {
	want := time.Date(2027, 1, 9, 7, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2027-01-09T07:30:00Z", "2027-01-09t07:30:00.0009z", "2027-01-09 07:30Z", "2027-01-09T08:30:00 01:00",
		"2027-01-09 08:30:00+01", "2027-01-09 02:00:00 -0530", " 2027-01-09T08:30:00+0100 ",
	} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"2027-01-09T07:30:00", "09/01/2027", "2027-02-30", "1799999999", "0000-01-01", "9999-12-31T23:00:00-02:00",
	} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

package contract

import "time"

// TimeLayout is how every time is written: RFC 3339 in UTC with three decimals.
const TimeLayout = "2006-01-02T15:04:05.000Z"

// Time is a time.Time that is written in TimeLayout. It reads any RFC 3339 time.
type Time struct{ time.Time }

// NewTime cuts t to the precision that the API keeps.
func NewTime(t time.Time) Time { return Time{t.UTC().Truncate(time.Millisecond)} }

func (t Time) String() string { return t.UTC().Format(TimeLayout) }

// MarshalJSON writes the time in TimeLayout.
func (t Time) MarshalJSON() ([]byte, error) { return []byte(`"` + t.String() + `"`), nil }

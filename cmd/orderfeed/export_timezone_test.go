package main

import (
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestDatesInATimeZoneCoverItsWholeDays(t *testing.T) {
	for _, test := range []struct{ zone, from, to, want string }{
		{"Europe/Berlin", "2024-03-01", "2024-03-31", "2024-02-29T23:00:00Z 2024-03-31T22:00:00Z"},
		{"America/Santiago", "2024-09-08", "2024-09-08", "2024-09-08T04:00:00Z 2024-09-09T03:00:00Z"},
		{"+05:30", "2024-12-01T00:00:00Z", "2024-12-31", "2024-12-01T00:00:00Z 2024-12-31T18:30:00Z"},
	} {
		c := exportCommand{
			Timezone: test.zone, PaidFrom: test.from, PaidTo: test.to, Filter: Filter{FromDate: test.from, ToDate: test.to},
		}
		apptest.Must(t, c.applyTimezone())
		equal(t, "paid in "+test.zone, c.PaidFrom+" "+c.PaidTo, test.want)
		equal(t, "created in "+test.zone, c.FromDate+" "+c.ToDate, test.want)
	}
}

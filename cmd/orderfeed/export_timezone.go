package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
)

// applyTimezone turns the filter's dates into times, because the server takes a date as a day in UTC.
func (c *exportCommand) applyTimezone() error {
	if c.Timezone == "" {
		return nil
	}
	zone, err := cell.ParseZone(c.Timezone)
	if err != nil {
		return fmt.Errorf("--timezone: %w", err)
	}
	if c.FromDate+c.ToDate+c.PaidFrom+c.PaidTo == "" {
		return errors.New("--timezone needs a filter by date; the times in an export are always in UTC")
	}
	c.FromDate, c.ToDate = startOfDay(c.FromDate, 0, zone), startOfDay(c.ToDate, 1, zone)
	c.PaidFrom, c.PaidTo = startOfDay(c.PaidFrom, 0, zone), startOfDay(c.PaidTo, 1, zone)
	return nil
}

// startOfDay is the first moment of the day that comes some days after a date. Any other text is returned as it is.
func startOfDay(date string, daysAfter int, zone *time.Location) string {
	day, err := time.Parse(time.DateOnly, strings.TrimSpace(date))
	if err != nil {
		return date
	}
	day = day.AddDate(0, 0, daysAfter)
	start := time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, zone)
	// Where the clocks skip midnight, time.Date may give the last hour of the day before.
	if start.Day() != day.Day() {
		_, start = start.ZoneBounds()
	}
	return start.UTC().Format(time.RFC3339)
}

package wallclock

import (
	"testing"
	"time"
)

func TestOnlyTheWallClockMoves(t *testing.T) {
	const day = 24 * time.Hour
	start := time.Now()
	for _, offset := range []time.Duration{day, -day, 0} {
		if err := SetOffset(offset); err != nil {
			t.Fatal(err)
		}
		// Round(0) drops the monotonic reading.
		wall, monotonic := time.Now().Round(0).Sub(start), time.Since(start)
		if wall.Round(day) != offset || monotonic.Round(day) != 0 {
			t.Errorf("with an offset of %s, the wall clock moved by %s and the monotonic clock by %s", offset, wall, monotonic)
		}
	}
}

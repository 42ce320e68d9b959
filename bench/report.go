package main

import (
	"fmt"
	"time"
)

// reportFigure prints one measurement.
func reportFigure(what, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", what, fmt.Sprintf(format, args...))
}

// reportRate prints a rate beside its baseline's.
func reportRate(what string, ours float64, baseline string, theirs float64) {
	reportFigure(what, "%.0f/s; %s %.0f/s; %.2f times as fast", ours, baseline, theirs, ours/theirs)
}

// reportSpeedUp is reportRate for the times that one job took.
func reportSpeedUp(what string, ours time.Duration, baseline string, theirs time.Duration) {
	ratio := theirs.Seconds() / ours.Seconds()
	reportFigure(what, "%s; %s %s; %.2f times as fast", short(ours), baseline, short(theirs), ratio)
}

// reportWithin prints a time beside another.
func reportWithin(what string, ours time.Duration, reference string, theirs time.Duration) {
	ratio := ours.Seconds() / theirs.Seconds()
	reportFigure(what, "%s; %s %s; %.2f times as long", short(ours), reference, short(theirs), ratio)
}

// reportMemory prints a peak of resident memory.
func reportMemory(what string, mib float64) { reportFigure(what, "%.0f MiB", mib) }

// short rounds a time to three digits.
func short(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

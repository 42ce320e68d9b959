package main

import (
	"fmt"
	"time"
)

// noTarget is for a ratio that is only reported.
const noTarget = 0

// reportFigure prints one measurement.
func reportFigure(what, format string, args ...any) {
	fmt.Printf("  %-52s %s\n", what, fmt.Sprintf(format, args...))
}

// reportRate prints a rate beside its baseline's, which it should be at least target times.
func reportRate(what string, ours float64, baseline string, theirs, target float64) {
	ratio := ours / theirs
	reportFigure(what, "%.0f/s; %s %.0f/s; %.2f times as fast%s", ours, baseline, theirs, ratio, verdict("at least", target, ratio >= target))
}

// reportSpeedUp is reportRate for the times that one job took.
func reportSpeedUp(what string, ours time.Duration, baseline string, theirs time.Duration, target float64) {
	ratio := theirs.Seconds() / ours.Seconds()
	reportFigure(what, "%s; %s %s; %.2f times as fast%s", short(ours), baseline, short(theirs), ratio, verdict("at least", target, ratio >= target))
}

// reportWithin prints a time beside another, which it should be at most target times.
func reportWithin(what string, ours time.Duration, reference string, theirs time.Duration, target float64) {
	ratio := ours.Seconds() / theirs.Seconds()
	reportFigure(what, "%s; %s %s; %.2f times as long%s", short(ours), reference, short(theirs), ratio, verdict("at most", target, ratio <= target))
}

// reportMemory prints a peak of resident memory, which should be at most target MiB.
func reportMemory(what string, mib, target float64) {
	reportFigure(what, "%.0f MiB%s", mib, verdict("at most", target, mib <= target))
}

func verdict(bound string, target float64, met bool) string {
	switch {
	case target == noTarget:
		return ""
	case met:
		return fmt.Sprintf(" (target %s %g: met)", bound, target)
	default:
		return fmt.Sprintf(" (target %s %g: MISSED)", bound, target)
	}
}

// short rounds a time to three digits.
func short(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

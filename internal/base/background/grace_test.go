package background

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestGraceCountsFromItsStartAndOutliveFromItsParentsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		parent, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		grace, cancel := Grace(parent, time.Minute)
		defer cancel()
		outliving, cancel := Outlive(parent, time.Minute)
		defer cancel()
		<-grace.Done()
		graceEnd := time.Since(start)
		<-outliving.Done()
		if end := time.Since(start); graceEnd != time.Minute || end != time.Minute+time.Second {
			t.Errorf("Grace ended after %s and Outlive after %s", graceEnd, end)
		}
	})
}

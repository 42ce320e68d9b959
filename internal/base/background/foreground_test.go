package background

import (
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkersPauseOnlyWhileThereAreRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		foreground := NewForeground()
		workers := 4 * cap(foreground.pausing)
		round := func() time.Duration {
			began := time.Now()
			var group sync.WaitGroup
			for range workers {
				group.Go(func() { foreground.GiveWay(workers) })
			}
			group.Wait()
			return time.Since(began)
		}
		before := round()
		var during time.Duration
		_ = foreground.Serve(func() error {
			during = round()
			if foreground.GiveWay(runtime.GOMAXPROCS(0) / 2) {
				t.Error("workers that leave half the processors free gave way")
			}
			return nil
		})
		justAfter := round()
		time.Sleep(linger)
		if after := round(); before != 0 || during != 4*workerPause || justAfter != during || after != 0 {
			t.Errorf("a round took %v before a request, %v during it, %v just after and %v later", before, during, justAfter, after)
		}
	})
}

package search

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

func TestARaceGivesTheSoonerSuccessAndEndsTheOtherRead(t *testing.T) {
	failure := errors.New("failure")
	type read struct {
		takes time.Duration
		err   error
	}
	for name, c := range map[string]struct {
		first, second read
		winner        Sort
		err           error
		room, started int
	}{
		"a quick first runs alone":   {read{headStart / 2, nil}, read{}, ByCreation, nil, 1, 1},
		"the second overtakes":       {read{time.Minute, nil}, read{time.Second, nil}, ByUpdate, nil, 1, 2},
		"a slow first still wins":    {read{time.Second, nil}, read{time.Minute, nil}, ByCreation, nil, 1, 2},
		"the second waits for room":  {read{time.Minute, nil}, read{time.Second, nil}, ByCreation, nil, 0, 1},
		"the second's failure hides": {read{time.Minute, nil}, read{time.Second, failure}, ByCreation, nil, 1, 2},
		"the first's failure stands": {read{time.Second, failure}, read{time.Minute, nil}, ByCreation, failure, 1, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ended := make(chan Sort, 2)
				readVia := func(ctx context.Context, via Sort) (Sort, error) {
					defer func() { ended <- via }()
					own := map[Sort]read{ByCreation: c.first, ByUpdate: c.second}[via]
					background.Sleep(ctx, own.takes)
					return via, own.err
				}
				winner, err := race(t.Context(), make(chan struct{}, c.room), ByCreation, ByUpdate, readVia)
				time.Sleep(headStart)
				synctest.Wait()
				if winner != c.winner || !errors.Is(err, c.err) || len(ended) != c.started {
					t.Errorf("winner %d, error %v, %d reads ended", winner, err, len(ended))
				}
			})
		})
	}
}

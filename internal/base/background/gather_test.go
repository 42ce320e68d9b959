package background_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

func TestCallsThatComeDuringARunShareTheNextOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		slow := make(chan struct{})
		gatherer := background.NewGatherer(3, func(calls []string) error {
			if calls[0] == "other" {
				panic("damaged")
			}
			<-slow
			sizes = append(sizes, len(calls))
			return nil
		})
		var callers sync.WaitGroup
		for range 6 {
			callers.Go(func() {
				if err := gatherer.Do("one", "call"); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		if gatherer.Do("another", "other") == nil {
			t.Error("a panic gave no error")
		}
		close(slow)
		callers.Wait()
		if !slices.Equal(sizes, []int{1, 3, 2}) {
			t.Errorf("the runs had %v calls", sizes)
		}
	})
}

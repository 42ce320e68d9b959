package export

import (
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

func TestThePollHintShrinksAsAJobNearsItsEnd(t *testing.T) {
	start := time.Now()
	for done, want := range map[int]int{0: 1, 10: 30, 60: 20, 90: 5, 99: 1} {
		job := jobs.Job{
			Status: contract.ExportPartial, CreatedAt: start, StartedAt: start, Deadline: start.Add(time.Hour),
			PartsDone: done, Pending: jobs.RangeCounts{Orders: 100 - done},
		}
		if got := pollHint(job, start.Add(time.Duration(done)*time.Second)); got != want {
			t.Errorf("with %d of 100 parts done at one a second: got %d, want %d", done, got, want)
		}
	}
}

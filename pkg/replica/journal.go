package replica

import (
	"fmt"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxNotes keeps a run that follows for months from growing.
const maxNotes = 20

// journal keeps a Run, which downloads and retries update from their own goroutines.
type journal struct {
	observe func(Progress)
	started time.Time

	mu        sync.Mutex
	phase     Phase
	run       Run
	currentAt time.Time
}

// update changes the run, reports it and returns it.
func (j *journal) update(change func(*Progress)) Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	progress := Progress{Phase: j.phase, Run: j.run}
	change(&progress)
	progress.Run.DurationSeconds = secondsSince(j.started)
	if !j.currentAt.IsZero() {
		progress.Run.CurrentAt = new(contract.NewTime(j.currentAt))
		progress.Run.LagSeconds = secondsSince(j.currentAt)
	}
	j.phase, j.run = progress.Phase, progress.Run
	if j.observe != nil {
		j.observe(progress)
	}
	return j.run
}

func secondsSince(t time.Time) float64 { return float64(max(time.Since(t).Milliseconds(), 0)) / 1000 }

func (j *journal) record(change func(*Run)) Run {
	return j.update(func(p *Progress) { change(&p.Run) })
}

func (j *journal) enter(phase Phase) { j.update(func(p *Progress) { p.Phase = phase }) }

// expect announces how many records are yet to come.
func (j *journal) expect(records int64) {
	j.record(func(run *Run) { run.Expected = run.Read + max(records, 0) })
}

// current notes a moment at which the server held what the replica now holds.
func (j *journal) current(at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.currentAt = at
}

func (j *journal) note(format string, args ...any) {
	j.update(func(p *Progress) {
		p.Note = fmt.Sprintf(format, args...)
		p.Run.Notes = append(p.Run.Notes[max(len(p.Run.Notes)-maxNotes+1, 0):], p.Note)
	})
}

func (j *journal) retry(retry client.Retry) {
	j.update(func(p *Progress) {
		p.Retry = &retry
		p.Run.Retries++
	})
}

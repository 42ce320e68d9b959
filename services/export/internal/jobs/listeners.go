package jobs

import (
	"context"
	"log/slog"
	"sync"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
)

// AnyJob stands for every job in Listen.
const AnyJob = ""

type listeners struct {
	jobOf sync.Map // background.Signal to a job's id
}

// Listen returns a signal that is raised when the job may have changed, until stop is called.
func (s *Store) Listen(jobID string) (changed background.Signal, stop func()) {
	changed = background.NewSignal()
	s.listeners.jobOf.Store(changed, jobID)
	return changed, func() { s.listeners.jobOf.Delete(changed) }
}

// Watch tells listeners of the changes that other instances make, until ctx ends.
func (s *Store) Watch(ctx context.Context, log *slog.Logger) {
	mongodb.Watch(ctx, log, s.jobs, s.listeners.tell)
}

func (l *listeners) tell(jobID string) {
	for signal, wanted := range l.jobOf.Range {
		if wanted == jobID || wanted == AnyJob || jobID == AnyJob {
			signal.(background.Signal).Raise()
		}
	}
}

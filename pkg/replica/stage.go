package replica

import (
	"context"
	"fmt"
	"iter"
	"sync"
)

// stager commits the parts or pages of a snapshot. If the target allows it, several are staged at once.
type stager struct {
	*syncer
	loaders int
	update  func(context.Context, func(Tx) (Checkpoint, error)) error

	// committing is held from the reading of the checkpoint to the end of the commit that replaces it.
	committing sync.Mutex
	// failed is the error of a commit. As it may still have happened, no later one can know the checkpoint.
	failed error
}

func (s *syncer) newStager() *stager {
	if target, isParallel := s.target.(ParallelTarget); isParallel {
		return &stager{syncer: s, loaders: target.Loaders(), update: target.UpdateStage}
	}
	return s.newSerialStager()
}

func (s *syncer) newSerialStager() *stager {
	return &stager{syncer: s, loaders: 1, update: s.target.Update}
}

// stage commits one part or page. advance notes it in the Load, apart from the digests of its records.
func (s *stager) stage(ctx context.Context, chunks iter.Seq2[chunk, error], advance func(*Load)) error {
	var next Checkpoint
	var sourceErr error
	isCommitting := false
	err := s.update(ctx, func(tx Tx) (Checkpoint, error) {
		var sum chunk
		for chunk, err := range chunks {
			if err != nil {
				sourceErr = err
				return next, err
			}
			if err := tx.Stage(ctx, chunk.records); err != nil {
				return next, err
			}
			sum.addDigests(chunk)
			s.journal.record(func(run *Run) { run.Read += int64(len(chunk.records)) })
		}
		s.committing.Lock()
		isCommitting = true
		next = s.at
		next.Load = new(*s.at.Load)
		advance(next.Load)
		sum.addTo(next.Load)
		return next, s.failed
	})
	if isCommitting {
		defer s.committing.Unlock()
		s.failed = err
	}
	if sourceErr != nil {
		return sourceErr
	}
	if err != nil {
		return targetError{fmt.Errorf("staging a snapshot: %w", err)}
	}
	s.at = next
	s.journal.record(func(run *Run) { run.Pages++ })
	return nil
}

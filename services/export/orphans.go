package export

import (
	"context"
	"time"
)

const (
	// Looking for orphans lists every export's files, so it is done seldom, and not while the server starts.
	firstOrphanSearch = 10 * time.Minute
	orphanSearchPause = 6 * time.Hour
)

// orphanRemover returns the step that removes the files of unknown exports whenever that is due. It stays due until it
// has succeeded.
func (s *Service) orphanRemover() func(context.Context) error {
	due := time.Now().Add(firstOrphanSearch)
	return func(ctx context.Context) error {
		if time.Now().Before(due) {
			return nil
		}
		longestLife := maxTimeoutSeconds*time.Second + s.config.Retention
		if err := s.jobs.RemoveOrphans(ctx, s.Bucket, time.Now().Add(-longestLife)); err != nil {
			return err
		}
		due = time.Now().Add(orphanSearchPause)
		return nil
	}
}

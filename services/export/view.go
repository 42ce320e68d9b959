package export

import (
	"context"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
	"github.com/orderfeed/orderfeed/services/export/internal/partfile"
)

const (
	minPollSeconds = 1
	maxPollSeconds = 30
)

// view shows one job to one caller. It keeps the ready parts that it has shown while their links are fresh, so a stream
// does not read and sign each part at every event.
type view struct {
	service *Service
	request *httpapi.Request
	ready   []contract.ExportPart
	renewAt time.Time
}

func (s *Service) newView(r *httpapi.Request) *view { return &view{service: s, request: r} }

func (v *view) show(ctx context.Context, job jobs.Job) (contract.Export, error) {
	statusURL := outbox.StatusURL(v.service.PublicURL, job.ID)
	export := contract.Export{
		ID: job.ID, Status: job.Status, Request: job.Request, Error: job.Error, PollAfterSeconds: pollHint(job, time.Now()),
		StatusURL: statusURL, EventsURL: statusURL + "/events?" + tokenParam + "=" + v.service.eventsToken(v.request, job.ID),
		CreatedAt: contract.NewTime(job.CreatedAt), StartedAt: timeOrNull(job.StartedAt),
		UpdatedAt: contract.NewTime(job.UpdatedAt), FinishedAt: timeOrNull(job.FinishedAt),
		ExpiresAt: contract.NewTime(job.ExpiresAt), SnapshotAt: job.SnapshotAt(),
		Sequence: job.At.Sequence, FeedCursor: job.At.Cursor(job.Tenant), State: job.State(),
		Progress: contract.ExportProgress{
			PartsDone: job.PartsDone, PartsTotal: job.PartsTotal(), PartsReused: job.PartsReused,
			Records: job.Records + job.Deletions,
		},
	}
	lifetime := v.service.linkLifetime(job)
	if err := v.addReadyParts(ctx, job, lifetime); err != nil {
		return export, err
	}
	export.Parts = append(append([]contract.ExportPart{}, v.ready...), unreadyParts(job)...)
	if job.Status != contract.ExportCompleted {
		return export, nil
	}
	link, err := v.service.Bucket.PresignGet(ctx, job.Folder()+jobs.ManifestFile, jobs.ManifestFile, lifetime)
	export.RecordCount, export.DeletedCount = &job.Records, &job.Deletions
	export.Digest = new(job.Written().Digest)
	export.ManifestURL = &link.URL
	return export, err
}

func (v *view) addReadyParts(ctx context.Context, job jobs.Job, lifetime time.Duration) error {
	now := time.Now()
	if now.After(v.renewAt) {
		v.ready, v.renewAt = nil, now.Add(lifetime/4)
	}
	parts, err := v.service.jobs.Parts(ctx, job, len(v.ready))
	if err != nil {
		return err
	}
	for _, part := range parts {
		file := partfile.Name(job.Request, part.Kind, part.Index)
		link, err := v.service.Bucket.PresignGet(ctx, part.Key, file, lifetime)
		if err != nil {
			return err
		}
		// A link is shorter than asked for if its credentials end first.
		if renewAt := now.Add(link.ExpiresAt.Sub(now) / 4); renewAt.Before(v.renewAt) {
			v.renewAt = renewAt
		}
		v.ready = append(v.ready, contract.ExportPart{
			Index: part.Index, Kind: part.Kind, Status: contract.PartReady,
			Records: part.Records, Bytes: part.Bytes, SHA256: part.SHA256,
			File: file, URL: link.URL, URLExpiresAt: contract.NewTime(link.ExpiresAt),
		})
	}
	return nil
}

// linkLifetime ends a link no later than its file.
func (s *Service) linkLifetime(job jobs.Job) time.Duration {
	kept := s.config.Retention
	if job.Status.Finished() {
		kept = time.Until(job.ExpiresAt)
	}
	return max(min(s.config.LinkLifetime, kept).Truncate(time.Second), jobs.ShortestLink)
}

// unreadyParts stand for the ranges that are not files, after the ready parts.
func unreadyParts(job jobs.Job) []contract.ExportPart {
	status := contract.PartPending
	switch {
	case job.Status == contract.ExportCancelled:
		status = contract.PartNotWritten
	case job.Error != nil && job.Error.Code == contract.CodeExportTimedOut:
		status = contract.PartTimedOut
	case job.Status.Finished():
		status = contract.PartFailed
	}
	parts := make([]contract.ExportPart, job.Pending.Total())
	for i := range parts {
		parts[i] = contract.ExportPart{Index: job.PartsDone + i, Kind: contract.PartOrders, Status: status}
		if i >= job.Pending.Orders {
			parts[i].Kind = contract.PartDeletions
		}
	}
	return parts
}

// pollHint is half the time that the job seems to need yet or, with nothing to judge by, a quarter of its age.
func pollHint(job jobs.Job, now time.Time) int {
	if job.Status.Finished() {
		return 0
	}
	wait := now.Sub(job.CreatedAt) / 4
	if job.PartsDone > 0 {
		wait = now.Sub(job.StartedAt) / time.Duration(job.PartsDone) * time.Duration(job.Pending.Total()) / 2
	}
	return min(max(int(min(wait, job.Deadline.Sub(now))/time.Second), minPollSeconds), maxPollSeconds)
}

func timeOrNull(t time.Time) *contract.Time {
	if t.IsZero() {
		return nil
	}
	return new(contract.NewTime(t))
}

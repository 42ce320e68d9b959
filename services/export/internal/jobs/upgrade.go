package jobs

import (
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// errOldColumns fails a job that could only go on with other columns. It cannot start over either, because a caller may
// have loaded its ready parts.
var errOldColumns = contract.Errorf(contract.CodeInvalidState,
	"The server was upgraded during the export, so its parts would have different columns. Start the export again.")

// upgrade brings the jobs and notices of database format 1 up to date. Such a job has its callback URL in clear, and a
// link with the host that its request named.
func (s *Store) upgrade(ctx context.Context) error {
	if err := s.outbox.Upgrade(ctx, s.Keys, s.PublicURL); err != nil {
		return err
	}
	return mongodb.UpgradeDocuments(ctx, s.jobs, secreturl.Format, func(stored bson.Raw) bson.M {
		var job Job
		mongodb.DecodeReadable(stored, &job)
		fields := bson.M{"statusUrl": nil}
		if job.Request.CallbackURL != "" && job.SealedCallbackURL == nil {
			fields["request.callbackurl"], fields["sealedCallbackUrl"] = secreturl.Seal(s.Keys, job.ID, job.Request.CallbackURL)
		}
		if job.Request.Format != contract.FormatJSONL && job.PartsDone > 0 {
			fields["oldColumns"] = true
		}
		return fields
	})
}

package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxChangesSinceBase bounds what a request reads before it is answered, to a second or two.
const maxChangesSinceBase = 500_000

// shapeOf hashes all that decides a part's bytes, other than its orders and its writer. It is empty for a job that is
// not cut by id.
func (s *Store) shapeOf(job *Job) (string, error) {
	if job.Since != nil || job.Request.SingleFile {
		return "", nil
	}
	// Any field that is not cleared here counts, so a new option cannot be forgotten.
	request := job.Request
	request.AsOf, request.CallbackURL, request.TimeoutSeconds, request.Announce = "", "", 0, nil
	options, err := json.Marshal(request)
	if err != nil {
		return "", fmt.Errorf("encode an export's options: %w", err)
	}
	sum := sha256.Sum256(fmt.Appendf(options, " %q %d %d %d", job.Tenant, job.At.Epoch, s.limits.PartOrders, s.limits.PartBytes))
	return hex.EncodeToString(sum[:]), nil
}

// reusableParts returns the parts that a job can copy from its base, the latest completed job of its shape.
//
// Only an export of the present state copies. So a copied part holds only versions that are still live, and never one
// that an erasure has rewritten in the history.
func (s *Store) reusableParts(ctx context.Context, job *Job, head orderstore.Head) ([]Part, error) {
	if job.Shape == "" || job.At != head.Position() {
		return nil, nil
	}
	base, err := s.findBase(ctx, job.Shape, head)
	if err != nil || base == nil {
		return nil, err
	}
	if head.Sequence-base.At.Sequence > maxChangesSinceBase {
		return nil, nil
	}
	parts, err := s.Parts(ctx, *base, 0)
	if err != nil {
		return nil, ifUnavailable(err)
	}
	candidates := newCandidates(parts, s.Writer)
	if err := search.New(s.Orders).Changed(ctx, job.Tenant, job.Filter, base.At, candidates.noteChange); err != nil {
		return nil, ifUnavailable(err)
	}
	return candidates.reusable(s.limits), nil
}

// ifUnavailable drops any other error. A base that is damaged, or outside the retained history, only costs speed.
func ifUnavailable(err error) error {
	if mongodb.Unavailable(err) || errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Store) findBase(ctx context.Context, shape string, head orderstore.Head) (*Job, error) {
	filter := bson.M{
		"shape": shape, "at.seq": bson.M{"$gte": head.Floor.Sequence, "$lte": head.Sequence},
		"status": contract.ExportCompleted, "expiresAt": bson.M{"$gt": time.Now()},
	}
	latest := options.FindOne().SetHint(baseIndex).SetSort(mongodb.Keys("-at.seq", "-_id"))
	var base Job
	err := s.jobs.FindOne(ctx, filter, latest).Decode(&base)
	if errors.Is(err, mongo.ErrNoDocuments) || base.Damaged {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("find an earlier export: %w", err)
	}
	return &base, nil
}

// Package jobs keeps exports in MongoDB: each job, the tasks that it still needs, and the parts that are ready.
//
// Every change is one transaction that writes the job's document. So each range of the snapshot is in exactly one task
// or one part, no part is added after the job ends, and a job ends once, together with its notice.
package jobs

import (
	"time"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Job is an export.
type Job struct {
	ID     string                `bson:"_id"`
	Tenant string                `bson:"tenant"`
	Status contract.ExportStatus `bson:"status"`
	// Revision rises with each change.
	Revision int64 `bson:"revision"`
	// SealedCallbackURL is the whole callback URL. The one in the Request has its secrets hidden.
	SealedCallbackURL []byte `bson:"sealedCallbackUrl,omitempty"`
	Spec              `bson:",inline"`

	// At is where the snapshot stands, and Mark the tenant's state there.
	At   orderstore.Position `bson:"at"`
	Mark orderstore.Mark     `bson:"mark"`
	// SnapshotContent has the bits of the tenant's content digest at At. Only the head's is known.
	SnapshotContent *int64 `bson:"snapshotContent,omitempty"`

	// Shape is equal for jobs that can share parts. It is empty if this job has none to share.
	Shape string `bson:"shape,omitempty"`

	// Pending counts the ranges that are not parts yet.
	Pending   RangeCounts `bson:"pending"`
	PartsDone int         `bson:"partsDone"`
	// PartsReused counts those of the ready parts that are copies.
	PartsReused int   `bson:"partsReused,omitempty"`
	Records     int64 `bson:"records"`
	Deletions   int64 `bson:"deletions"`
	// SignedDigest and SignedContent have the bits of the digest and the content digest of the records so far. A job
	// of database format 1 has no SnapshotContent, and its SignedContent lacks the parts that were made then.
	SignedContent int64                 `bson:"content"`
	SignedDigest  int64                 `bson:"digest"`
	Error         *contract.ExportError `bson:"error,omitempty"`

	CreatedAt  time.Time `bson:"createdAt"`
	StartedAt  time.Time `bson:"startedAt,omitempty"`
	UpdatedAt  time.Time `bson:"updatedAt"`
	FinishedAt time.Time `bson:"finishedAt,omitempty"`
	Deadline   time.Time `bson:"deadline"`
	ExpiresAt  time.Time `bson:"expiresAt"`
	// SweepAt is when the folder of an ended job is next tidied.
	SweepAt time.Time `bson:"sweepAt,omitempty"`
	// Deleted jobs are hidden, and kept only until no late upload can follow.
	Deleted bool `bson:"deleted"`
	// Damaged is set, for good, once a field of the job could not be read.
	Damaged bool `bson:"damaged,omitempty"`
	// OldColumns is set if the job has tables with the columns of database format 1, which cannot be written any more.
	OldColumns bool `bson:"oldColumns,omitempty"`
	Format     int  `bson:"formatVersion"`
}

// Spec is what a caller asked for.
type Spec struct {
	// Request has its defaults filled in. The other fields are parsed from it.
	Request contract.ExportRequest `bson:"request"`
	Filter  search.Filter          `bson:"filter"`
	Since   *orderstore.Position   `bson:"since,omitempty"`
	AsOf    *orderstore.Position   `bson:"-"`
}

// RangeCounts counts ranges of the snapshot, by the kind of their parts. Each range is planned to fill one part.
type RangeCounts struct {
	Orders    int `bson:"orders"`
	Deletions int `bson:"deletions"`
}

// Total counts both kinds.
func (c RangeCounts) Total() int { return c.Orders + c.Deletions }

func (c *RangeCounts) add(kind contract.PartKind, count int) {
	if kind == contract.PartDeletions {
		c.Deletions += count
	} else {
		c.Orders += count
	}
}

// PartsTotal is an estimate until the job ends: a range may turn out empty, or fill several parts.
func (j *Job) PartsTotal() int { return j.PartsDone + j.Pending.Total() }

// Whole reports whether the job exports every live order, so that its records must add up to the tenant's state.
func (j *Job) Whole() bool { return j.Since == nil && j.Request.Filter == contract.ExportFilter{} }

// Written is the count and digest of the orders in the ready parts.
func (j *Job) Written() contract.State {
	return contract.State{Count: j.Records, Digest: contract.Digest(j.SignedDigest)}
}

// CheckTotals fails with DIGEST_MISMATCH if the parts of a whole export do not add up to the snapshot.
func (j *Job) CheckTotals() error {
	const advice = "The database was changed from outside. Ask its operator to run `orderfeed check`."
	written, want := j.Written(), j.State()
	switch {
	case !j.Whole():
		return nil
	case written != want.State:
		return contract.Errorf(contract.CodeDigestMismatch,
			"The files hold %d orders with digest %s, but the snapshot has %d with digest %s. %s",
			written.Count, written.Digest, want.Count, want.Digest, advice)
	case want.ContentDigest != nil && *want.ContentDigest != contract.Digest(j.SignedContent):
		return contract.Errorf(contract.CodeDigestMismatch,
			"The files have the content digest %s, but the snapshot has %s. %s",
			contract.Digest(j.SignedContent), *want.ContentDigest, advice)
	}
	return nil
}

// State sums up the tenant's live orders at the snapshot.
func (j *Job) State() contract.SnapshotState {
	state := contract.SnapshotState{State: j.Mark.State()}
	if j.SnapshotContent != nil {
		state.ContentDigest = new(contract.Digest(*j.SnapshotContent))
	}
	return state
}

// SnapshotAt is when the last change in the snapshot was made.
func (j *Job) SnapshotAt() contract.Time {
	if j.Mark.Sequence == 0 {
		return contract.NewTime(j.CreatedAt)
	}
	return contract.NewTime(j.Mark.Time)
}

// Folder starts the key of every object of the job.
func (j *Job) Folder() string { return RootFolder + j.Tenant + "/" + j.ID + "/" }

const idPrefix = "exp_"

// RootFolder holds the folders of all jobs.
const RootFolder = "exports/"

// ManifestFile is the name of the manifest, in the job's Folder.
const ManifestFile = "manifest.json"

// ShortestLink is the least time for which S3 signs a link.
const ShortestLink = time.Second

// Expired reports whether the files are gone, or will be before any link could end.
func (j *Job) Expired() bool { return j.Status.Finished() && time.Until(j.ExpiresAt) < ShortestLink }

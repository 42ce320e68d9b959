package replica

import (
	"context"
	"errors"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Target is a store that holds a replica. It only stores what it is given: this package decides which version wins,
// and computes every digest. Sync calls one method at a time. Package replicatest checks an implementation.
type Target interface {
	// Checkpoint returns the last one committed, or the zero value for a new replica.
	Checkpoint(ctx context.Context) (Checkpoint, error)
	// Update commits what change does together with the checkpoint that it returns, or changes nothing. If a refused
	// row ends the transaction, Update may call change again.
	Update(ctx context.Context, change func(Tx) (Checkpoint, error)) error

	// Rows reads the row of every order that has no exception.
	Rows(ctx context.Context) iter.Seq2[Row, error]
	// CountRows counts what Rows would read. Every run calls it, so it should be quick.
	CountRows(ctx context.Context) (int64, error)
	// Exceptions lists the refused records, sorted by id.
	Exceptions(ctx context.Context) ([]Exception, error)
	// SaveRun adds or replaces the record of a run.
	SaveRun(ctx context.Context, run Run) error
}

// ParallelTarget is a Target that can stage several parts of a snapshot at once.
type ParallelTarget interface {
	Target
	// Loaders is how many calls of UpdateStage may run at once.
	Loaders() int
	// UpdateStage is Update for a change that only calls Stage. It calls change once.
	UpdateStage(ctx context.Context, change func(Tx) (Checkpoint, error)) error
}

// Scrubber is a Target whose files keep traces of the values that were replaced or deleted.
type Scrubber interface {
	Target
	// Scrub removes the traces of erased and deleted orders. Sync calls it whenever it has caught up, so it should be
	// quick if there are none. It returns ErrBusy if readers keep it from finishing.
	Scrub(ctx context.Context) error
}

// The errors with which a Target tells Sync how to go on.
var (
	// ErrUnavailable is a fault that ends by itself, such as a restart of the store. A follower waits, and then reads
	// the checkpoint again, since a commit that failed in this way may still have happened.
	ErrUnavailable = errors.New("the replica's store is unavailable")
	ErrBusy        = errors.New("a reader of the replica keeps old values from being removed")
)

// KeptRuns is how many records of runs a Target keeps: a week of runs a minute apart.
const KeptRuns = 10_000

// Tx is one transaction of a Target. No call names an order twice.
type Tx interface {
	// Lookup tells what the target holds of each order, in the order of ids.
	Lookup(ctx context.Context, ids []string) ([]Held, error)
	// WriteRows makes the changes in order. A change that the store's own rules refuse has no effect, and gets a cause
	// at its index. The other causes are empty.
	WriteRows(ctx context.Context, changes []Change) (causes []string, err error)
	// WriteRowsTogether is like WriteRows, but it checks unique values only after the last change, and it changes
	// nothing if there is any cause. It gets no deletions.
	WriteRowsTogether(ctx context.Context, changes []Change) (causes []string, err error)

	// SaveTombstones adds or replaces the tombstones of deleted orders.
	SaveTombstones(ctx context.Context, deletions []Record) error
	// SaveExceptions adds or replaces exceptions.
	SaveExceptions(ctx context.Context, exceptions []Exception) error
	// DeleteExceptions removes the exceptions of some orders.
	DeleteExceptions(ctx context.Context, ids []string) error
	// ClearTombstonesAndExceptions removes all of both.
	ClearTombstonesAndExceptions(ctx context.Context) error

	// NewStage replaces any stage with an empty one. The stage holds a snapshot that readers cannot see.
	NewStage(ctx context.Context) error
	// Stage adds records to the stage.
	Stage(ctx context.Context, records []Record) error
	// AdoptStage is a shortcut for a first load: the stage becomes the table. It must decline if the table has rows, or
	// if its rules refuse one. It may always decline. Differences then yields only the records that it left out.
	AdoptStage(ctx context.Context) (adopted bool, err error)
	// Differences yields, in batches, the changes that would make the rows equal to the stage, with deletions first.
	// A row differs if any stored value does, even at an equal version. The caller writes rows between batches.
	Differences(ctx context.Context) iter.Seq2[[]Change, error]
	// DropStage removes the stage.
	DropStage(ctx context.Context) error
}

// Held is what a target stores about one order. A version is 0 if there is no such entry.
type Held struct {
	// HasRow says whether the table has a row. Its version may be any number after an edit by hand.
	HasRow           bool
	RowVersion       int64
	TombstoneVersion int64
	// RefusedVersion and RefusedDeletion describe the order's exception.
	RefusedVersion  int64
	RefusedDeletion bool
}

// Change inserts, updates or deletes one row.
type Change struct {
	Record
	// HasRow tells an update from an insert. A deletion without a row does nothing.
	HasRow bool
}

// Row describes what an order's row really holds. Record.Row makes one from the stored JSON.
type Row struct {
	ID      string
	Version int64
	// Content is the contract.ContentDigest of the order.
	Content contract.Digest
	// Edited says that the row's values do not agree with each other, or are not of the types that were written.
	Edited bool
}

// Exception is an order whose latest version the target refused. It holds none of the order's data. It takes the place
// of the order's row when versions are compared, and in the digest.
type Exception struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	// Deleted says that what was refused is the order's deletion.
	Deleted bool   `json:"deleted,omitempty"`
	Cause   string `json:"cause,omitempty"`
}

func (e Exception) record() Record { return Record{ID: e.ID, Version: e.Version, Deleted: e.Deleted} }

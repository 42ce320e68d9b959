package replica

import (
	"context"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Target is a store that holds a replica. Sync calls one method at a time. A method that takes or makes a Checkpoint
// commits it with its other changes, or changes nothing.
//
// A record that the store's own rules refuse becomes an Exception, which stands in for the order's row in every
// comparison of versions and in every digest.
type Target interface {
	// Checkpoint returns the last one committed; the zero value for a new replica.
	Checkpoint(ctx context.Context) (Checkpoint, error)
	// Apply writes records in order. It ignores one that is no newer than the order's row or tombstone, or is older than
	// its exception. It then asks advance for the checkpoint, and rolls back if that fails.
	Apply(ctx context.Context, records []Record, advance func(Outcome) (Checkpoint, error)) error

	// ClearStage discards the staged records.
	ClearStage(ctx context.Context, next Checkpoint) error
	// Stage adds records to a snapshot that readers cannot see, and calls next after the last of them.
	Stage(ctx context.Context, records iter.Seq2[[]Record, error], next func() Checkpoint) error
	// Swap makes the orders exactly the staged ones, even at lower versions, and clears the stage.
	Swap(ctx context.Context, next Checkpoint) (Outcome, error)

	// Audit reads every order.
	Audit(ctx context.Context) (Audit, error)
	// Exceptions lists the refused records.
	Exceptions(ctx context.Context) ([]Exception, error)
	// SaveRun adds or replaces the record of a run.
	SaveRun(ctx context.Context, run Run) error
}

// Checkpoint is where a replica stands.
type Checkpoint struct {
	ServerID string `json:"serverId"`
	Tenant   string `json:"tenant"`
	// Cursor is empty until the first snapshot is swapped in.
	Cursor string `json:"cursor"`
	// Sequence is the cursor's. After a walk, which does not tell it, it is 0 until the feed does.
	Sequence int64          `json:"sequence"`
	State    contract.State `json:"state"`
	// Load is set while a snapshot is being staged.
	Load *Load `json:"load,omitempty"`
}

// Load is how far the staging of a snapshot has come.
type Load struct {
	// ExportID is empty when the snapshot is a walk.
	ExportID string `json:"exportId,omitempty"`
	// Parts are the indexes of the export's staged parts.
	Parts []int `json:"parts,omitempty"`
	// NextPage continues the walk. It is empty once the last page is staged.
	NextPage string `json:"nextPage,omitempty"`
	// Cursor and Sequence are the snapshot's position.
	Cursor   string `json:"cursor"`
	Sequence int64  `json:"sequence"`
	// Staged sums up the records so far.
	Staged contract.State `json:"staged"`
	// Repair says that the snapshot is loaded because the replica differs from the server.
	Repair bool `json:"repair,omitempty"`
}

// MaxNamed bounds the lists of orders in an Outcome and a Run. Their counts are not bounded.
const MaxNamed = 1000

// Outcome is what a write did.
type Outcome struct {
	Counts
	// Delta is what Apply added to the count and digest of the orders.
	Delta contract.State
	// Changed has the ids of the first MaxNamed orders that Swap added, changed or removed. Only a repair needs it.
	Changed []string
}

// Audit is what a target really holds.
type Audit struct {
	State contract.State
	// Edited counts the orders whose data is no longer what was written.
	Edited int64
}

// Exception is an order whose latest version the target refused. It holds none of the order's data.
type Exception struct {
	ID      string `json:"id"`
	Version int64  `json:"version"`
	// Deleted says that what was refused is the order's deletion.
	Deleted bool   `json:"deleted,omitempty"`
	Cause   string `json:"cause"`
}

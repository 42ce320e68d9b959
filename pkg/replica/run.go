package replica

import (
	"slices"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Run is the record of one call of Sync.
type Run struct {
	ID        string        `json:"runId"`
	StartedAt contract.Time `json:"startedAt"`
	// Pages counts export parts, pages of a walk, and batches of events.
	Pages int64 `json:"pages"`
	// Expected is how many records the server announced, and Read how many came.
	Expected int64 `json:"expected"`
	Read     int64 `json:"read"`
	Counts
	// Retries counts requests that were made again.
	Retries int64 `json:"retries"`
	// Loads counts the snapshots swapped in.
	Loads int64 `json:"loads"`

	// FirstCursor is where the replica stood before the run or, if it was new, the position of its snapshot.
	FirstCursor string `json:"firstCursor"`
	LastCursor  string `json:"lastCursor"`
	// Sequence and State are the server's at LastCursor. Only Verified says that the rows have this digest too.
	Sequence int64 `json:"sequence"`
	contract.State
	// ContentDigest was computed from the rows at LastCursor, and is the server's. It is nil if the run did not verify
	// the rows at that position.
	ContentDigest *contract.Digest `json:"contentDigest"`

	DurationSeconds float64 `json:"durationSeconds"`
	// CurrentAt is the last moment at which the replica is known to have equalled the server, and LagSeconds the time
	// since then. They are nil and 0 if the run learned of none.
	CurrentAt  *contract.Time `json:"currentAt"`
	LagSeconds float64        `json:"lagSeconds"`

	// Verified says that the table was read in full and matched both of the server's digests, with no order refused.
	Verified bool `json:"verified"`
	// Repaired counts the orders that differed from the server. RepairedIDs names the first MaxNamed.
	Repaired    int64    `json:"repaired"`
	RepairedIDs []string `json:"repairedIds,omitempty"`
	// Exceptions are the first MaxNamed of the orders counted in Refused.
	Exceptions []Exception `json:"exceptions,omitempty"`
	// Notes tell of the latest unusual steps, such as a reload, and their causes.
	Notes []string `json:"notes,omitempty"`

	Stopped Stop `json:"stopped"`
	// Error is the text of the error that Sync returned.
	Error string `json:"error,omitempty"`
}

// withoutCauses is the run as a target stores it. The cause of a refusal may quote personal data, and the record of a
// run would keep that past an erasure.
func (r Run) withoutCauses() Run {
	r.Exceptions = slices.Clone(r.Exceptions)
	for i := range r.Exceptions {
		r.Error = strings.TrimSuffix(r.Error, ": "+r.Exceptions[i].Cause)
		r.Exceptions[i].Cause = ""
	}
	return r
}

// Counts sorts records by what they did to the table.
type Counts struct {
	New       int64 `json:"new"`
	Updated   int64 `json:"updated"`
	Unchanged int64 `json:"unchanged"`
	Deleted   int64 `json:"deleted"`
	// Refused, in a Run that has ended, counts the orders left in the exceptions table.
	Refused int64 `json:"refused"`
}

func (c *Counts) add(more Counts) {
	c.New += more.New
	c.Updated += more.Updated
	c.Unchanged += more.Unchanged
	c.Deleted += more.Deleted
	c.Refused += more.Refused
}

// Stop says why a run ended.
type Stop string

// The ends of a run.
const (
	StopUnfinished  Stop = "unfinished" // still going, or killed
	StopCaughtUp    Stop = "caught-up"
	StopInterrupted Stop = "interrupted"
	StopStalled     Stop = "stalled"
	StopFailed      Stop = "failed"
)

// Phase is what a run is doing.
type Phase string

// The phases of a run.
const (
	PhaseStarting   Phase = "starting"
	PhaseLoading    Phase = "loading"
	PhaseSwapping   Phase = "swapping"
	PhaseCatchingUp Phase = "catching-up"
	PhaseVerifying  Phase = "verifying"
	PhaseFollowing  Phase = "following"
)

// Progress is a run so far.
type Progress struct {
	Phase Phase
	Run   Run
	// Note is set on the one report that adds it to Run.Notes.
	Note string
	// Retry is set on the one report before each wait for a retry.
	Retry *client.Retry
}

package replica

import "github.com/orderfeed/orderfeed/pkg/contract"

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
	// StagedContent is their content digest. It is nil if a release that did not keep it began the load.
	StagedContent *contract.Digest `json:"stagedContent,omitempty"`
	// Repair says that the snapshot is loaded because the replica differs from the server.
	Repair bool `json:"repair,omitempty"`
}

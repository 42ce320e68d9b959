package delta

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// action is a line of a commit or a row of a checkpoint, with one field set. The types follow Delta's PROTOCOL.md, and
// times are in milliseconds since 1970.
type action struct {
	// CommitInfo may be any JSON in another engine's commit.
	CommitInfo json.RawMessage `json:"commitInfo,omitempty" parquet:"-"`
	Txn        *transaction    `json:"txn,omitempty" parquet:"txn"`
	Add        *addedFile      `json:"add,omitempty" parquet:"add"`
	Remove     *removedFile    `json:"remove,omitempty" parquet:"remove"`
	Metadata   *metadata       `json:"metaData,omitempty" parquet:"metaData"`
	Protocol   *protocol       `json:"protocol,omitempty" parquet:"protocol"`
}

// transaction is another engine's note of its progress, which a checkpoint must keep.
type transaction struct {
	AppID       string `json:"appId" parquet:"appId"`
	Version     int64  `json:"version" parquet:"version"`
	LastUpdated int64  `json:"lastUpdated,omitempty" parquet:"lastUpdated,optional"`
}

type addedFile struct {
	Path             string            `json:"path" parquet:"path"`
	PartitionValues  map[string]string `json:"partitionValues" parquet:"partitionValues"`
	Size             int64             `json:"size" parquet:"size"`
	ModificationTime int64             `json:"modificationTime" parquet:"modificationTime"`
	DataChange       bool              `json:"dataChange" parquet:"dataChange"`
	Stats            string            `json:"stats,omitempty" parquet:"stats,optional"`
}

type removedFile struct {
	Path              string `json:"path" parquet:"path"`
	DeletionTimestamp int64  `json:"deletionTimestamp" parquet:"deletionTimestamp,optional"`
	DataChange        bool   `json:"dataChange" parquet:"dataChange"`
}

type metadata struct {
	ID               string            `json:"id" parquet:"id"`
	Name             string            `json:"name,omitempty" parquet:"name,optional"`
	Description      string            `json:"description,omitempty" parquet:"description,optional"`
	Format           fileFormat        `json:"format" parquet:"format"`
	SchemaString     string            `json:"schemaString" parquet:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns" parquet:"partitionColumns,list"`
	Configuration    map[string]string `json:"configuration" parquet:"configuration"`
	CreatedTime      int64             `json:"createdTime,omitempty" parquet:"createdTime,optional"`
}

type fileFormat struct {
	Provider string            `json:"provider" parquet:"provider"`
	Options  map[string]string `json:"options" parquet:"options"`
}

type protocol struct {
	MinReaderVersion int32 `json:"minReaderVersion" parquet:"minReaderVersion"`
	MinWriterVersion int32 `json:"minWriterVersion" parquet:"minWriterVersion"`
}

// enginePrefix starts the EngineInfo of our commits. The release follows it.
const enginePrefix = "orderfeed/"

type commitInfo struct {
	Timestamp  int64           `json:"timestamp"`
	Operation  string          `json:"operation"`
	Parameters json.RawMessage `json:"operationParameters"`
	EngineInfo string          `json:"engineInfo"`
	// UserMetadata is a snapshot as JSON. Engines show this field in a table's history, and not all show unknown ones.
	UserMetadata string `json:"userMetadata"`
}

// snapshot says which state of the server one of our commits holds.
type snapshot struct {
	Cursor   string `json:"cursor"`
	Sequence int64  `json:"sequence"`
	contract.SnapshotState
	ExportID string `json:"exportId"`
	// Claim is the name of the export's claim.
	Claim string `json:"claim"`

	// release is that of the program that committed it.
	release string
}

// snapshotIn returns nil for another engine's commit.
func snapshotIn(raw json.RawMessage) *snapshot {
	var info commitInfo
	if json.Unmarshal(raw, &info) != nil {
		return nil
	}
	release, ours := strings.CutPrefix(info.EngineInfo, enginePrefix)
	held := snapshot{release: release}
	if !ours || json.Unmarshal([]byte(info.UserMetadata), &held) != nil {
		return nil
	}
	return &held
}

// mustJSON encodes one of this package's own types, which cannot fail.
func mustJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func encodeCommit(actions []action) []byte {
	var lines bytes.Buffer
	for _, a := range actions {
		lines.Write(mustJSON(a))
		lines.WriteByte('\n')
	}
	return lines.Bytes()
}

func decodeCommit(data []byte) (actions []action, err error) {
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, err
		}
		actions = append(actions, a)
	}
	return actions, nil
}

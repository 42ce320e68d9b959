package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/parquet-go/parquet-go"
)

// checkpointInterval is how many commits lie between two checkpoints, as in Spark.
const checkpointInterval = 10

// checkpointPointer is the content of _last_checkpoint, from which readers start.
type checkpointPointer struct {
	Version int64 `json:"version"`
	// Size counts the checkpoint's actions.
	Size int `json:"size"`
}

func decodeCheckpoint(data []byte) ([]action, error) {
	return parquet.Read[action](bytes.NewReader(data), int64(len(data)))
}

// encodeCheckpoint keeps to the pages and the encoding that every reader takes.
func encodeCheckpoint(t *table) ([]byte, error) {
	actions := []action{{Protocol: &t.protocol}, {Metadata: &t.metadata}}
	for _, txn := range t.transactions {
		actions = append(actions, action{Txn: &txn})
	}
	for _, file := range t.live {
		file.DataChange = false
		actions = append(actions, action{Add: &file})
	}
	for _, file := range t.removed {
		file.DataChange = false
		actions = append(actions, action{Remove: &file})
	}
	var data bytes.Buffer
	err := parquet.Write(&data, actions,
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DefaultEncoding(&parquet.Plain))
	return data.Bytes(), err
}

// writeCheckpoint writes one if it is due. It waits for a commit of ours, after which the table holds nothing of another
// engine's that our types would drop.
func writeCheckpoint(ctx context.Context, storage Storage, t *table) error {
	if t.held == nil || t.version < max(t.checkpoint, 0)+checkpointInterval {
		return nil
	}
	data, err := encodeCheckpoint(t)
	if err != nil {
		return fmt.Errorf("encode a checkpoint: %w", err)
	}
	if err := storage.Write(ctx, checkpointPath(t.version), data); err != nil {
		return err
	}
	t.checkpoint = t.version
	return nil
}

// pointToCheckpoint makes _last_checkpoint name the newest checkpoint, also after a run was killed between the two.
func pointToCheckpoint(ctx context.Context, storage Storage, t *table) error {
	if t.checkpoint == noVersion {
		return nil
	}
	data, err := storage.Read(ctx, lastCheckpointPath)
	if ignoreMissing(err) != nil {
		return err
	}
	var pointer checkpointPointer
	if json.Unmarshal(data, &pointer) == nil && pointer.Version >= t.checkpoint {
		return nil
	}
	data, err = storage.Read(ctx, checkpointPath(t.checkpoint))
	if err != nil {
		return err
	}
	actions, err := decodeCheckpoint(data)
	if err != nil {
		return fmt.Errorf("read %s: %w", checkpointPath(t.checkpoint), err)
	}
	return storage.Write(ctx, lastCheckpointPath, mustJSON(checkpointPointer{Version: t.checkpoint, Size: len(actions)}))
}

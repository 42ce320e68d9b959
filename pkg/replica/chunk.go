package replica

import (
	"iter"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// chunkBytes of records pass from the decoder to the target at a time, and chunksAhead may wait between them.
	chunkBytes  = 512 << 10
	chunksAhead = 4
)

// chunk is some records of a snapshot, with their digests. The decoder computes these while the target is writing.
type chunk struct {
	records []Record
	bytes   int
	state   contract.State
	content contract.Digest
}

func (c *chunk) add(orderJSON []byte) error {
	record, err := parseRecord(string(orderJSON))
	if err != nil {
		return err
	}
	c.records = append(c.records, record)
	c.bytes += len(orderJSON)
	record.AddTo(&c.state)
	c.content += contract.ContentDigest(orderJSON)
	return nil
}

func (c *chunk) addDigests(other chunk) {
	c.state.Count += other.state.Count
	c.state.Digest += other.state.Digest
	c.content += other.content
}

func (c *chunk) addTo(load *Load) {
	load.Staged.Count += c.state.Count
	load.Staged.Digest += c.state.Digest
	if load.StagedContent != nil {
		// The old value belongs to the committed checkpoint, and must stay as it is.
		load.StagedContent = new(*load.StagedContent + c.content)
	}
}

func chunksOf(part client.Part) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		var next chunk
		for line, err := range part.Lines() {
			if err == nil {
				err = next.add(line)
			}
			if err != nil {
				yield(chunk{}, err)
				return
			}
			if next.bytes >= chunkBytes {
				if !yield(next, nil) {
					return
				}
				next = chunk{records: make([]Record, 0, cap(next.records))}
			}
		}
		yield(next, nil)
	}
}

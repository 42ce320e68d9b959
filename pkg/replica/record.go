package replica

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Record is one version of an order, or its tombstone.
type Record struct {
	ID      string
	Version int64
	Deleted bool
	// Data is the JSON in the server's bytes.
	Data string
}

// AddTo counts the record into a state, unless it is a tombstone.
func (r Record) AddTo(state *contract.State) {
	if !r.Deleted {
		state.Count++
		state.Digest += contract.OrderDigest(r.ID, r.Version)
	}
}

// RemoveFrom undoes AddTo.
func (r Record) RemoveFrom(state *contract.State) {
	if !r.Deleted {
		state.Count--
		state.Digest -= contract.OrderDigest(r.ID, r.Version)
	}
}

// Erased reports whether an erasure has removed the order's personal data.
func (r Record) Erased() bool {
	if !strings.Contains(r.Data, `"erasedAt"`) {
		return false
	}
	var order struct {
		ErasedAt string `json:"erasedAt"`
	}
	return json.Unmarshal([]byte(r.Data), &order) == nil && order.ErasedAt != ""
}

// Row describes a stored record. It is Edited if Data does not name the record's id and version.
func (r Record) Row() Row {
	named, err := parseRecord(r.Data)
	return Row{
		ID: r.ID, Version: r.Version, Content: contract.ContentDigest([]byte(r.Data)),
		Edited: err != nil || named.ID != r.ID || named.Version != r.Version,
	}
}

func idsOf(records []Record) []string {
	ids := make([]string, len(records))
	for i, record := range records {
		ids[i] = record.ID
	}
	return ids
}

// parseRecord seldom decodes the whole text, as the server writes id and version first.
func parseRecord(text string) (Record, error) {
	if rest, found := strings.CutPrefix(text, `{"id":"`); found {
		id, rest, _ := strings.Cut(rest, `"`)
		rest, found = strings.CutPrefix(rest, `,"version":`)
		digits, _, _ := strings.Cut(rest, ",")
		version, err := strconv.ParseInt(digits, 10, 64)
		if err == nil && found && id != "" && version > 0 && !strings.Contains(id, `\`) {
			return Record{ID: id, Version: version, Data: text}, nil
		}
	}
	var key struct {
		ID      string `json:"id"`
		Version int64  `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &key); err != nil || key.ID == "" || key.Version < 1 {
		return Record{}, errors.New("the server sent an order without an id and a version")
	}
	return Record{ID: key.ID, Version: key.Version, Data: text}, nil
}

func parseRecords(orders []json.RawMessage) ([]Record, error) {
	records := make([]Record, len(orders))
	for i, order := range orders {
		var err error
		records[i], err = parseRecord(string(order))
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

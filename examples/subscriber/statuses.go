package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const fileFormat = 1

var errOutOfStep = errors.New("the event does not follow from what is held")

// statuses stands in for your database. What matters is that the position is saved together with the data.
type statuses struct {
	Format   int               `json:"format"`
	Cursor   string            `json:"cursor"`
	Sequence contract.Sequence `json:"sequence"`
	Digest   contract.Digest   `json:"digest"`
	Orders   map[string]row    `json:"orders"`
}

type row struct {
	Version int64           `json:"version"`
	Status  contract.Status `json:"status"`
}

// digestWith is the digest once the order or tombstone has been put.
func (s *statuses) digestWith(order contract.Order) contract.Digest {
	digest := s.Digest
	if old, held := s.Orders[order.ID]; held {
		digest -= contract.OrderDigest(order.ID, old.Version)
	}
	if !order.Deleted {
		digest += contract.OrderDigest(order.ID, order.Version)
	}
	return digest
}

func (s *statuses) put(order contract.Order) {
	s.Digest = s.digestWith(order)
	if order.Deleted {
		delete(s.Orders, order.ID)
	} else {
		s.Orders[order.ID] = row{Version: order.Version, Status: order.Status}
	}
}

// apply takes the very next event. The digest keeps out one that has the right sequence in another history.
func (s *statuses) apply(event contract.Event) error {
	order, err := event.Order()
	if err != nil {
		return err
	}
	if event.Sequence != s.Sequence+1 || event.Digest != s.digestWith(order) {
		return errOutOfStep
	}
	s.put(order)
	s.Cursor, s.Sequence = event.Cursor, event.Sequence
	return nil
}

// readStatuses returns nil if there is no file yet.
func readStatuses(path string) (*statuses, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var s statuses
	if json.Unmarshal(content, &s) != nil || s.Format != fileFormat {
		return nil, fmt.Errorf("%s is not a file of this program", path)
	}
	return &s, nil
}

func (s *statuses) save(path string) error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", content, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

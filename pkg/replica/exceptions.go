package replica

import (
	"context"
	"slices"

	"github.com/orderfeed/orderfeed/pkg/client"
)

const (
	// idsPerRequest keeps a URL near 4 KB even with a cursor, which repeats the ids. Many proxies refuse more than 8 KB.
	idsPerRequest = 50
	// maxGroupBytes bounds the refused orders that are kept in memory to be written together.
	maxGroupBytes = 64 << 20
)

// offerExceptions offers the target each refused record again. An order that has changed on the server is left for its
// event, which keeps the replica at one position.
func (s *syncer) offerExceptions(ctx context.Context) error {
	exceptions, err := s.target.Exceptions(ctx)
	if err != nil {
		return err
	}
	var deletions, live []Record
	for _, exception := range exceptions {
		if exception.Deleted {
			deletions = append(deletions, exception.record())
		} else {
			live = append(live, exception.record())
		}
	}
	// Deletions go first, as they may free a unique value.
	if _, err := s.offerAgain(ctx, deletions); err != nil {
		return err
	}
	var group []Record
	offered, groupBytes := 0, 0
	for wanted := range slices.Chunk(live, idsPerRequest) {
		records, err := s.fetchVersions(ctx, wanted)
		if err != nil {
			return err
		}
		refused, err := s.offerAgain(ctx, records)
		if err != nil {
			return err
		}
		offered += len(records)
		for _, record := range refused {
			groupBytes += len(record.Data)
			if groupBytes <= maxGroupBytes {
				group = append(group, record)
			}
		}
	}
	if len(group) > 1 {
		if _, err := s.write(ctx, ApplyTogether, group, s.at); err != nil {
			return err
		}
	}
	s.exceptionsOffered = offered == len(live)
	return nil
}

// fetchVersions reads the orders that are still at the wanted versions.
func (s *syncer) fetchVersions(ctx context.Context, wanted []Record) ([]Record, error) {
	var found []Record
	for page, err := range s.sdk.OrderPagesRaw(ctx, client.OrderQuery{IDs: idsOf(wanted)}) {
		if err != nil {
			return nil, err
		}
		records, err := parseRecords(page.Items)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if slices.Contains(wanted, Record{ID: record.ID, Version: record.Version}) {
				found = append(found, record)
			}
		}
	}
	return found, nil
}

func (s *syncer) offerAgain(ctx context.Context, records []Record) (refused []Record, err error) {
	if len(records) == 0 {
		return nil, nil
	}
	s.journal.record(func(run *Run) {
		run.Expected += int64(len(records))
		run.Read += int64(len(records))
	})
	outcome, err := s.write(ctx, Apply, records, s.at)
	return outcome.refused, err
}

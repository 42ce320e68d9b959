package replica

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// beginWalk reads the first page before it discards anything, so that an outage costs a staged export nothing.
func (s *syncer) beginWalk(ctx context.Context, repair bool) error {
	first := client.OrderQuery{Snapshot: true, Paging: client.Paging{Limit: contract.MaxPageLimit}}
	page, err := s.sdk.ListOrdersRaw(ctx, first)
	if err != nil {
		return err
	}
	// Until its first page is staged the load has no cursor, which tells it from one that is complete.
	if err := s.beginLoad(ctx, Load{Repair: repair}); err != nil {
		return err
	}
	return s.stagePage(ctx, page)
}

// stageWalk stages the remaining pages of a walk that is pinned to one sequence.
func (s *syncer) stageWalk(ctx context.Context) error {
	begun := *s.at.Load
	if begun.Cursor != "" && begun.NextPage == "" {
		return nil
	}
	head, err := s.sdk.OrderDigest(ctx)
	if err != nil {
		return err
	}
	s.journal.expect(head.Count - begun.Staged.Count)
	pages := ahead(ctx, 1, func(ctx context.Context) iter.Seq2[contract.Page[json.RawMessage], error] {
		return s.sdk.OrderPagesRaw(ctx, client.OrderQuery{Snapshot: true, Paging: client.Paging{Cursor: begun.NextPage}})
	})
	for page, err := range pages {
		if err != nil {
			return err
		}
		if err := s.stagePage(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

func (s *syncer) stagePage(ctx context.Context, page contract.Page[json.RawMessage]) error {
	var orders chunk
	for _, order := range page.Items {
		if err := orders.add(order); err != nil {
			return err
		}
	}
	err := s.newSerialStager().stage(ctx, func(yield func(chunk, error) bool) { yield(orders, nil) }, func(load *Load) {
		load.Cursor, load.NextPage = page.FeedCursor, *cmp.Or(page.Page.NextCursor, new(""))
	})
	if err == nil && !page.Page.HasMore {
		s.journal.expect(0) // the head's count was only near the snapshot's
	}
	return err
}

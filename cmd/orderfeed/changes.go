package main

import (
	"context"
	"encoding/json"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type changesCommand struct {
	Cursor string       `placeholder:"CURSOR" help:"Print the events after this feed cursor. The default is all."`
	Start  client.Start `placeholder:"oldest|now" help:"Without a cursor, begin at the oldest event kept, or now."`
	Until  string       `placeholder:"CURSOR" help:"Stop after the event at this feed cursor."`
	Limit  uint32       `placeholder:"N" help:"Stop after this many events."`
	Follow bool         `short:"f" help:"Go on printing events as they happen, until Ctrl-C."`

	Connection `embed:""`
}

func (*changesCommand) Help() string {
	return `Each event carries its own cursor, and the last one is repeated on standard error. Examples:

	orderfeed changes --start now --follow
	orderfeed changes --cursor "$(jq -r .feedCursor snapshot/manifest.json)" > since-snapshot.jsonl`
}

func (c *changesCommand) Run(ctx context.Context, api *client.Client, out *terminal.Terminal) error {
	cursor, err := c.print(ctx, api, out)
	if cursor != "" {
		out.Notef("Go on with --cursor=%s", cursor)
	}
	if c.Follow {
		return untilInterrupted(ctx, err)
	}
	return err
}

// print returns the position after the last event that was written.
func (c *changesCommand) print(ctx context.Context, api *client.Client, out *terminal.Terminal) (cursor string, err error) {
	read, left := api.ChangeBatchesRaw, int(c.Limit)
	if c.Follow {
		read = api.FollowBatchesRaw
	}
	table := newEventTable(out)
	query := client.FeedQuery{Cursor: c.Cursor, Start: c.Start, Until: c.Until, Limit: min(left, contract.MaxPageLimit)}
	for batch, err := range read(ctx, query) {
		if contract.HasCode(err, contract.CodeCursorExpired) {
			return "", err
		}
		if err != nil {
			return cursor, err
		}
		enough := c.Limit > 0 && len(batch.Events) >= left
		if enough {
			var last contract.Event
			if err := json.Unmarshal(batch.Events[left-1], &last); err != nil {
				return cursor, err
			}
			batch.Events, batch.Cursor = batch.Events[:left], last.Cursor
		}
		left -= len(batch.Events)
		for _, event := range batch.Events {
			if err := printEvent(out, table, event); err != nil {
				return cursor, err
			}
		}
		if err := table.Flush(); err != nil {
			return cursor, err
		}
		cursor = batch.Cursor
		if enough {
			break
		}
	}
	return cursor, nil
}

func newEventTable(out *terminal.Terminal) *terminal.Table {
	return out.Table("SEQUENCE", "TIME", "TYPE", "ORDER", "VERSION", "STATUS", "TOTAL", "ACTION", "ACTOR")
}

func printEvent(out *terminal.Terminal, table *terminal.Table, raw json.RawMessage) error {
	if !out.Tables {
		out.Raw(raw)
		return nil
	}
	var event contract.Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return err
	}
	order, err := event.Order()
	table.Row(int64(event.Sequence), shortTime(event.Time.Time), event.Type,
		order.ID, order.Version, statusOf(order), totalOf(order), event.Action, event.Actor)
	return err
}

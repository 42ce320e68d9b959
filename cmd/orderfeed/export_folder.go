package main

import (
	"context"
	"errors"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/exportdir"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func (c *exportCommand) saveFolder(ctx context.Context, api *client.Client, out *terminal.Terminal) (none contract.Export, err error) {
	unlock, err := exportdir.Lock(c.Out)
	if err != nil {
		return none, err
	}
	defer unlock()
	if err := exportdir.CheckEarlier(c.Reuse, out.Notef); err != nil {
		return none, err
	}
	id := c.ID
	if id == "" {
		id, err = exportdir.Choose(ctx, api, c.Out, c.request(), out.Notef)
		if err != nil {
			return none, err
		}
	}
	export, err := c.download(ctx, api, id, c.Out, out)
	// The same command would meet a lost or damaged file again on every run.
	if c.ID == "" && (errors.Is(err, client.ErrFileLost) || errors.Is(err, client.ErrCorrupt)) {
		out.Notef("Export %s cannot be finished (%s); starting over.", id, err)
		id, err = exportdir.StartOver(ctx, api, c.Out, c.request())
		if err != nil {
			return none, err
		}
		export, err = c.download(ctx, api, id, c.Out, out)
	}
	if err != nil && (ctx.Err() != nil || client.IsTemporary(err)) {
		out.Notef("Run the same command again to go on with %s.", id)
	}
	return export, err
}

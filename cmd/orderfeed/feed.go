package main

import (
	"context"
	"log/slog"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
)

type feedCommand struct {
	Operator `embed:""`

	Reset feedResetCommand `cmd:"" help:"Start a new history for every tenant."`
}

type feedResetCommand struct{}

type feedResetResult struct {
	Tenants int `json:"tenants"`
}

func (*feedResetCommand) Help() string {
	return "Orders stay as they are. Every earlier feed cursor and updatedSince gets 410, so that readers reload. " +
		"Run it after restoring a backup, and they do so at once."
}

func (*feedResetCommand) Run(ctx context.Context, parent *feedCommand, out *terminal.Terminal) error {
	return parent.withDatabase(ctx, func(db *mongo.Database) error {
		store, err := app.OpenOrders(ctx, db, slog.Default())
		if err != nil {
			return err
		}
		tenants, err := store.ResetFeed(ctx)
		if err != nil {
			return err
		}
		return out.Result(feedResetResult{tenants},
			"Started a new history in database %s (tenants: %d). Old feed cursors now get 410.", db.Name(), tenants)
	})
}

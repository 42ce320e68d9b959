package main

import (
	"context"
	"fmt"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/apikeys"
	"github.com/orderfeed/orderfeed/internal/app"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type keysCommand struct {
	app.Database `embed:""`

	Create keysCreateCommand `cmd:"" help:"Make a key and print it. It cannot be shown again."`
	List   keysListCommand   `cmd:"" help:"List keys."`
	Revoke keysRevokeCommand `cmd:"" help:"End a key. It stops working within seconds."`
}

type keysCreateCommand struct {
	Tenant string           `required:"" help:"Whose orders the key opens: 1 to 64 of a-z, 0-9, _ and -."`
	Scope  []contract.Scope `help:"orders:read, orders:write, exports or webhooks. Repeat it for several; the default is all."`
}

func (c *keysCreateCommand) Run(ctx context.Context, parent *keysCommand) error {
	return withDatabase(ctx, parent.Database, func(db *mongo.Database) error {
		key, err := apikeys.New(db).Create(ctx, c.Tenant, c.Scope...)
		if err == nil {
			fmt.Println(key)
		}
		return err
	})
}

type keysListCommand struct {
	Tenant string `help:"List only this tenant's keys."`
}

func (c *keysListCommand) Run(ctx context.Context, parent *keysCommand) error {
	return withDatabase(ctx, parent.Database, func(db *mongo.Database) error {
		keys, err := apikeys.New(db).List(ctx, c.Tenant)
		for _, key := range keys {
			fmt.Println(key.ID, key.Tenant, key.Hint, key.Scopes)
		}
		return err
	})
}

type keysRevokeCommand struct {
	Key string `arg:"" help:"The key's id, or the key itself."`
}

func (c *keysRevokeCommand) Run(ctx context.Context, parent *keysCommand) error {
	return withDatabase(ctx, parent.Database, func(db *mongo.Database) error { return apikeys.New(db).Revoke(ctx, c.Key) })
}

func withDatabase(ctx context.Context, database app.Database, use func(*mongo.Database) error) error {
	db, err := database.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = db.Client().Disconnect(ctx) }()
	return use(db)
}

package main

import (
	"context"
	"fmt"
	"strings"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type keysCommand struct {
	Operator `embed:""`

	Create keysCreateCommand `cmd:"" help:"Make a key and print it. It cannot be shown again."`
	List   keysListCommand   `cmd:"" help:"List keys."`
	Revoke keysRevokeCommand `cmd:"" help:"End a key. It stops working within seconds."`
}

type keysCreateCommand struct {
	Tenant string           `required:"" placeholder:"NAME" help:"Whose orders the key opens: 1 to 64 of a-z, 0-9, _ and -."`
	Scope  []contract.Scope `help:"orders:read, orders:write, exports or webhooks. Repeat it for several; the default is all."`
}

func (*keysCreateCommand) Help() string {
	return `Example:

	export ORDERFEED_API_KEY=$(orderfeed keys create --tenant acme --scope orders:read --scope exports)`
}

func (c *keysCreateCommand) Run(ctx context.Context, parent *keysCommand, out *terminal.Terminal) error {
	return parent.withDatabase(ctx, func(db *mongo.Database) error {
		key, err := apikeys.New(db).Create(ctx, c.Tenant, c.Scope...)
		if err == nil {
			out.Printf("%s", key)
		}
		return err
	})
}

type keysListCommand struct {
	Tenant string `placeholder:"NAME" help:"List only this tenant's keys."`
}

func (c *keysListCommand) Run(ctx context.Context, parent *keysCommand, out *terminal.Terminal) error {
	return parent.withDatabase(ctx, func(db *mongo.Database) error {
		keys, err := apikeys.New(db).List(ctx, c.Tenant)
		if err != nil {
			return err
		}
		table := out.Table("ID", "TENANT", "KEY", "SCOPES", "CREATED", "REVOKED")
		for _, key := range keys {
			if out.Tables {
				table.Row(key.ID, key.Tenant, key.Hint+"…", strings.Trim(fmt.Sprint(key.Scopes), "[]"), shortTime(key.CreatedAt), shortTime(key.RevokedAt))
			} else if err := out.JSON(key); err != nil {
				return err
			}
		}
		return table.Flush()
	})
}

type keysRevokeCommand struct {
	Key string `arg:"" help:"The key's id, or the key itself."`
}

func (c *keysRevokeCommand) Run(ctx context.Context, parent *keysCommand, out *terminal.Terminal) error {
	err := parent.withDatabase(ctx, func(db *mongo.Database) error { return apikeys.New(db).Revoke(ctx, c.Key) })
	if err == nil {
		out.Notef("Revoked. Every server refuses the key within %s.", apikeys.TrustPeriod)
	}
	return err
}

package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type keysCommand struct {
	Operator `embed:""`

	Create keysCreateCommand `cmd:"" help:"Make a key and print it. It cannot be shown again."`
	List   keysListCommand   `cmd:"" help:"List keys."`
	Revoke keysRevokeCommand `cmd:"" help:"End a key. It stops working within seconds."`
}

type keysCreateCommand struct {
	Tenant  string           `required:"" placeholder:"NAME" help:"Whose orders the key opens: 1 to 64 of a-z, 0-9, _ and -."`
	Scope   []contract.Scope `help:"orders:read, orders:write, exports, webhooks or erasures. Repeatable. Default: all but erasures."`
	Name    string           `placeholder:"TEXT" help:"What the key is for. keys list shows it."`
	Expires expiry           `placeholder:"WHEN" help:"End the key after a duration such as 30d, at a UTC date's start, or at a time."`
}

// expiry is a moment, which may be given as a duration from now.
type expiry struct{ at time.Time }

func (e *expiry) UnmarshalText(text []byte) error {
	given := string(text)
	if duration, err := time.ParseDuration(given); err == nil {
		e.at = time.Now().Add(duration)
		return nil
	}
	number, inDays := strings.CutSuffix(given, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		e.at = time.Now().UTC().AddDate(0, 0, int(days))
		return nil
	}
	at, err := input.ParseTime(given)
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 30d or 12h, and as a time it %w", given, err)
	}
	if at.IsZero() {
		return fmt.Errorf("%s has passed", given)
	}
	e.at = at
	return nil
}

func (*keysCreateCommand) Help() string {
	return `Example:

	export ORDERFEED_API_KEY=$(orderfeed keys create --tenant acme --name warehouse --scope orders:read --expires 90d)`
}

func (c *keysCreateCommand) Run(ctx context.Context, parent *keysCommand, out *terminal.Terminal) error {
	return parent.withDatabase(ctx, func(db *mongo.Database) error {
		chosen := apikeys.Options{Tenant: c.Tenant, Scopes: c.Scope, Name: c.Name, ExpiresAt: c.Expires.at}
		key, err := apikeys.New(db).CreateWith(ctx, chosen)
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
		table := out.Table("ID", "TENANT", "NAME", "KEY", "SCOPES", "CREATED", "EXPIRES", "REVOKED")
		for _, key := range keys {
			err = table.Result(key, key.ID, key.Tenant, key.Name, key.Hint+"…", strings.Trim(fmt.Sprint(key.Scopes), "[]"),
				shortTime(key.CreatedAt), shortTime(key.ExpiresAt), shortTime(key.RevokedAt))
			if err != nil {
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
		out.Notef("Revoked. Every instance refuses the key within %s.", apikeys.TrustPeriod)
	}
	return err
}

package app

import (
	"context"
	"errors"
	"net/netip"
	"time"

	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/setting"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/services/export"
	"github.com/orderfeed/orderfeed/services/notify"
	"github.com/orderfeed/orderfeed/services/orders"
)

// Config is every setting of a server. Its tags make the flags and their ORDERFEED_* twins.
type Config struct {
	Stores   `embed:"" group:"Stores"`
	Settings `embed:""`
}

// Stores says where a server's data lives.
type Stores struct {
	Database       `embed:""`
	NATSURL        string             `name:"nats-url" env:"ORDERFEED_NATS_URL" placeholder:"URL" help:"NATS servers with JetStream, comma-separated, with credentials. Only the orders service uses them."`
	S3             objectstore.Config `embed:""`
	Secret         string             `name:"secret" env:"ORDERFEED_SECRET" placeholder:"TEXT" help:"The server's own secret, 32 characters or more and the same on every instance. It protects the master key, which signs cursors and encrypts signing secrets."`
	PreviousSecret string             `name:"previous-secret" env:"ORDERFEED_PREVIOUS_SECRET" placeholder:"TEXT" help:"The secret before this one, while it is being rotated."`
}

// Database is the one setting that the operator's commands need.
type Database struct {
	MongoURI string `name:"mongo-uri" env:"ORDERFEED_MONGO_URI" placeholder:"URI" help:"MongoDB 8.0 or later, as a replica set or sharded cluster. The URI names the database."`
}

// Settings says how a server behaves.
type Settings struct {
	PublicURL         string         `name:"public-url" env:"ORDERFEED_PUBLIC_URL" placeholder:"URL" help:"Where callers reach the API, for links in responses and webhooks. The export and notify services need it unless they listen on loopback, where it defaults to their own address."`
	RateLimit         int            `name:"rate-limit" env:"ORDERFEED_RATE_LIMIT" default:"${rateLimit=10000}" help:"Requests a second for each tenant, on each instance. 0 is no limit."`
	WebhookAllowCIDRs []netip.Prefix `name:"webhook-allow-cidrs" env:"ORDERFEED_WEBHOOK_ALLOW_CIDRS" default:"${allowCIDRs=}" placeholder:"CIDR" help:"Address ranges that webhooks may reach although they are not public, also over plain http."`
	ErasureGrace      time.Duration  `name:"erasure-grace" env:"ORDERFEED_ERASURE_GRACE" default:"${erasureGrace=1h}" help:"How long an export that holds erased data can still be downloaded, after the erasure began or the export ended."`

	Operations Operations `embed:"" group:"Operations"`

	Orders orders.Config `embed:"" group:"Orders service"`
	Export export.Config `embed:"" group:"Export service"`
	Notify notify.Config `embed:"" group:"Notify service"`
}

// LocalSettings are Settings with the defaults for a server on this computer: no rate limit, no erasure grace, and
// webhooks to loopback.
type LocalSettings struct {
	//nolint:staticcheck // Kong takes one set tag for each variable.
	Settings `embed:"" set:"rateLimit=0" set:"erasureGrace=0s" set:"allowCIDRs=127.0.0.0/8,::1/128"`
}

// StoresOf names a local stack's stores.
func StoresOf(stack *localstack.Stack) Stores {
	return Stores{Database: Database{stack.MongoURI}, NATSURL: stack.NATSURL, S3: stack.S3, Secret: stack.Secret}
}

// Connect opens the database.
func (d Database) Connect(ctx context.Context) (*mongo.Database, error) {
	if d.MongoURI == "" {
		return nil, errors.New("ORDERFEED_MONGO_URI is not set; `orderfeed dev` runs everything with no settings")
	}
	return mongodb.Connect(ctx, d.MongoURI)
}

func (c *Config) check() error {
	if err := c.checkPublicURL(); err != nil {
		return err
	}
	return errors.Join(setting.AtLeast("ORDERFEED_RATE_LIMIT", c.RateLimit, 0),
		setting.AtLeast("ORDERFEED_ERASURE_GRACE", c.ErasureGrace, 0), c.Operations.check())
}

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const devTenant = "dev"

type devCommand struct {
	Dir       string `env:"ORDERFEED_DIR" default:".orderfeed" placeholder:"DIR" help:"Folder for data, credentials and logs; .orderfeed by default."`
	Listen    string `env:"ORDERFEED_LISTEN" default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address of the API; ${default} by default. Port 0 picks a free one."`
	InfraOnly bool   `env:"ORDERFEED_INFRA_ONLY" help:"Run only the stores, for services started with orderfeed serve."`

	app.LocalSettings `embed:""`
}

func (*devCommand) Help() string {
	return `It needs no settings. MongoDB comes from the PATH, or is installed from conda-forge on the first run. ` +
		`Data and credentials stay in the folder, and commands run beside it find the server by themselves:

	orderfeed dev
	orderfeed seed --count 10000   # in another terminal`
}

func (c *devCommand) Run(ctx context.Context) error {
	return c.run(ctx, slog.LevelInfo, func(_ context.Context, url, key string) error {
		c.welcome(url, key)
		return nil
	})
}

// run starts everything, calls ready with the API's URL and a key, and stops everything when ctx ends or ready fails.
func (c *devCommand) run(ctx context.Context, logLevel slog.Level, ready func(ctx context.Context, url, key string) error) (err error) {
	address, err := net.ResolveTCPAddr("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("--listen must be HOST:PORT: %w", err)
	}
	var listener net.Listener
	if !c.InfraOnly {
		listener, err = listen(c.Listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		address = listener.Addr().(*net.TCPAddr)
		if err := c.ResolvePublicURL(app.All, address); err != nil {
			return err
		}
	}
	var url string
	if address.Port != 0 { // else nobody knows yet where `serve` will listen
		url = urlOf(address)
	}
	if err := c.makeDir(); err != nil {
		return err
	}
	stack, err := localstack.Start(ctx, localstack.Config{Dir: c.Dir, Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Stop()) }()

	config := app.Config{Stores: app.StoresOf(stack), Settings: c.Settings}
	config.Export.Release = buildVersion()
	key, err := c.key(ctx, config.Database)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if !c.InfraOnly {
		server, err := app.New(ctx, config, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: logLevel})), app.All)
		if err != nil {
			return err
		}
		group.Go(func() error { return server.Run(ctx, listener) })
	}
	group.Go(func() error {
		if err := c.writeEnv(stack, url, key); err != nil {
			return err
		}
		if err := ready(ctx, url, key); err != nil {
			return err
		}
		select {
		case err := <-stack.Failed():
			return err
		case <-ctx.Done():
			return nil
		}
	})
	return group.Wait()
}

func (c *devCommand) Validate() error {
	if !isLocalPath(c.Dir) {
		return errors.New("--dir takes the path of a local folder, not a URL")
	}
	return nil
}

// makeDir keeps a new folder, which will hold credentials, out of any Git repository around it.
func (c *devCommand) makeDir() error {
	if _, err := os.Stat(c.Dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(c.Dir, ".gitignore"), []byte("*\n"), 0o600)
}

// key returns the folder's API key, and makes one if there is none or it was revoked.
func (c *devCommand) key(ctx context.Context, database app.Database) (key string, err error) {
	err = Operator{database}.withDatabase(ctx, func(db *mongo.Database) error {
		keys, path := apikeys.New(db), filepath.Join(c.Dir, "api-key")
		saved, _ := os.ReadFile(path) // No file is a key that nobody knows.
		key = string(saved)
		if _, err := keys.Authenticate(ctx, apikeys.Hash(key)); err == nil {
			return keys.GrantAll(ctx, key)
		} else if !contract.HasCode(err, contract.CodeUnauthenticated) {
			return err
		}
		key, err = keys.Create(ctx, devTenant, contract.Scopes...)
		if err != nil {
			return err
		}
		return localstack.WritePrivateFile(path, []byte(key))
	})
	return key, err
}

func (c *devCommand) writeEnv(stack *localstack.Stack, url, key string) error {
	var allowed []string
	for _, prefix := range c.WebhookAllowCIDRs {
		allowed = append(allowed, prefix.String())
	}
	lines := append([]string{
		"ORDERFEED_API_KEY=" + key,
		fmt.Sprint("ORDERFEED_RATE_LIMIT=", c.RateLimit),
		"ORDERFEED_WEBHOOK_ALLOW_CIDRS=" + strings.Join(allowed, ","),
	}, stack.Env()...)
	if url != "" {
		lines = slices.Insert(lines, 0, "ORDERFEED_URL="+url)
	}
	return localstack.WritePrivateFile(filepath.Join(c.Dir, "env"), []byte(strings.Join(lines, "\n")+"\n"))
}

func (c *devCommand) welcome(url, key string) {
	env := filepath.Join(c.Dir, "env")
	if c.InfraOnly {
		fmt.Printf(`The stores are running; %s has their settings. Ctrl-C stops them. To run the services:

  set -a; . '%s'; set +a; orderfeed serve all

`, env, strings.ReplaceAll(env, "'", `'\''`))
		return
	}
	fmt.Printf(`Orderfeed is running; %[3]s has its settings. Ctrl-C stops it.

  URL      %[1]s
  API key  %[2]s
  Console  %[1]s/console#key=%[2]s

Create an order, read the feed, start an export:

  curl %[1]s/v1/orders -H 'Authorization: Bearer %[2]s' -H 'Content-Type: application/json' -d '{"currency":"GBP","items":[{"sku":"85123A","quantity":6,"unitPrice":"2.55"}]}'
  curl %[1]s/v1/changes -H 'Authorization: Bearer %[2]s'
  curl %[1]s/v1/exports -H 'Authorization: Bearer %[2]s' -X POST

`, url, key, env)
}

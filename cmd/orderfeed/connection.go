package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"

	"github.com/joho/godotenv"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/internal/storage/dbformat"
	"github.com/orderfeed/orderfeed/pkg/client"
)

// devEnvFile is where `orderfeed dev`, run in this folder, leaves its settings.
const devEnvFile = ".orderfeed/env"

// devSettings reads devEnvFile. Without the file there are none.
func devSettings() (map[string]string, error) {
	settings, err := godotenv.Read(devEnvFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", devEnvFile, err)
	}
	return settings, nil
}

// refuseEmpty fails if one of the variables is set to nothing, as after a failed $(…). Falling back on a default would
// then quietly act on another server or tenant than the script meant.
func refuseEmpty(variables ...string) error {
	for _, name := range variables {
		if value, set := os.LookupEnv(name); set && value == "" {
			return fmt.Errorf("%s is set but empty; give it a value or unset it", name)
		}
	}
	return nil
}

// Connection is the flags of a command that calls the API. Embedding it lets Run take a *client.Client.
type Connection struct {
	URL    string `group:"Server" env:"ORDERFEED_URL" placeholder:"URL" help:"The server. Without it, the one in ./.orderfeed/env."`
	APIKey string `group:"Server" env:"ORDERFEED_API_KEY" placeholder:"KEY" help:"The API key. Other users can see a flag."`
}

// ProvideClient is called by kong for a Run method that takes a client. It never sends the file's key to a URL from
// elsewhere, nor a key from elsewhere off this computer on the word of a file that happens to lie in the folder.
func (c *Connection) ProvideClient(out *terminal.Terminal) (*client.Client, error) {
	address, key := c.URL, c.APIKey
	if err := refuseEmpty("ORDERFEED_API_KEY"); err != nil && key == "" {
		return nil, err
	}
	if address == "" {
		settings, err := devSettings()
		if err := cmp.Or(refuseEmpty("ORDERFEED_URL"), err); err != nil {
			return nil, err
		}
		address = settings["ORDERFEED_URL"]
		if address == "" {
			return nil, errors.New("no server is named: set ORDERFEED_URL and ORDERFEED_API_KEY, " +
				"or run `orderfeed dev` in this folder")
		}
		if key != "" && !isLoopback(address) {
			return nil, fmt.Errorf("%s names %s, which is not this computer; set ORDERFEED_URL to send your own key there",
				devEnvFile, address)
		}
		key = cmp.Or(key, settings["ORDERFEED_API_KEY"])
	}
	if key == "" {
		return nil, fmt.Errorf("no API key for %s: set ORDERFEED_API_KEY", address)
	}
	return client.New(address, key, client.WithRetryObserver(func(retry client.Retry) {
		if retry.Attempt == 2 { // one line for an outage, and none for a single failed attempt
			out.Notef("Still trying: %s", retry.Err)
		}
	}))
}

func isLoopback(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// Operator is the flags of a command that works directly in MongoDB.
type Operator struct {
	app.Database `embed:""`
}

// withDatabase falls back on dev's database, unless the environment points at some other server.
func (o Operator) withDatabase(ctx context.Context, use func(*mongo.Database) error) error {
	if o.MongoURI == "" && os.Getenv("ORDERFEED_URL") == "" {
		settings, err := devSettings()
		if err := cmp.Or(refuseEmpty("ORDERFEED_MONGO_URI", "ORDERFEED_URL"), err); err != nil {
			return err
		}
		o.MongoURI = settings["ORDERFEED_MONGO_URI"]
	}
	db, err := o.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = db.Client().Disconnect(ctx) }()
	if _, err := dbformat.Read(ctx, db); err != nil {
		return err
	}
	return use(db)
}

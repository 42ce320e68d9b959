package postgres

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const connectTimeout = 10 * time.Second

// IsURL reports whether text is meant as the URL of a PostgreSQL database.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

// errBadURL never quotes the URL, as nobody can tell where the password is in one that is written wrongly.
var errBadURL = errors.New("the PostgreSQL URL is not valid; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
	"with special characters in percent encoding (%40 for @, %2F for /), and check its parameters and the PG variables")

// parseURL also reads the PG variables of the environment and the password file, as psql does.
func parseURL(url string) (*pgx.ConnConfig, error) {
	// With a bare @, /, ? or # in it, a part of the password would be taken as the host or the database, and be shown.
	_, rest, _ := strings.Cut(url, "://")
	at := strings.LastIndex(rest, "@")
	if !IsURL(url) || strings.ContainsAny(rest[:max(at, 0)], "@/?#") {
		return nil, errBadURL
	}
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errBadURL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// A stored plan that was made for an empty table would read all of it for each batch while it grows.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	config.RuntimeParams["client_encoding"] = "UTF8"
	return config, nil
}

// describeAddress names the database in messages.
func describeAddress(config *pgx.ConnConfig) string {
	return fmt.Sprintf("%s:%d/%s", config.Host, config.Port, config.Database)
}

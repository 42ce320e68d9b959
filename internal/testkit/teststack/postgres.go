package teststack

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/internal/localstack"
)

func startPostgres() (*localstack.Postgres, error) {
	// Under root the server runs as another user, who must pass through this folder.
	if err := os.Chmod(root, 0o711); err != nil {
		return nil, err
	}
	return localstack.StartPostgres(context.Background(), localstack.PostgresConfig{
		Dir: filepath.Join(root, "postgres-"+randomName()),
		// Tests end processes and never the computer, so the system's cache is as safe as the disk.
		Settings: []string{"fsync=off", "shared_buffers=32MB", "max_connections=200"},
		Progress: os.Stderr,
	})
}

var sharedPostgres = sync.OnceValues(func() (*localstack.Postgres, error) {
	server, err := startPostgres()
	if err == nil {
		atExit(server.Kill)
	}
	return server, err
})

// PostgresURL signs in to the shared PostgreSQL as a new, ordinary user, who owns the connection's empty schema.
func PostgresURL(t testing.TB) string {
	t.Helper()
	superuser := shared(t, sharedPostgres).URL("postgres")
	conn, err := pgx.Connect(t.Context(), superuser)
	check(t, err)
	defer conn.Close(t.Context())
	name, password := strings.ReplaceAll(randomName(), "-", "_"), rand.Text()
	_, err = conn.Exec(t.Context(), fmt.Sprintf("CREATE USER %s PASSWORD '%s'; CREATE SCHEMA AUTHORIZATION %[1]s", name, password))
	check(t, err)
	_, server, _ := strings.Cut(superuser, "@")
	return fmt.Sprintf("postgres://%s:%s@%s&search_path=%[1]s", name, password, server)
}

// OwnPostgres starts a PostgreSQL for a test that stops or kills it.
func OwnPostgres(t testing.TB) *localstack.Postgres {
	t.Helper()
	server := shared(t, startPostgres)
	t.Cleanup(server.Kill)
	return server
}

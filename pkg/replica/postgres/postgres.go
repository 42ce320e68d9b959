// Package postgres keeps a replica in a PostgreSQL schema, whose tables "orders" and "order_items" have the live orders.
//
// Readers never see part of a commit. Users may add views, indexes, grants, constraints, triggers and columns: rows
// reach a table that has any only through ordinary inserts, updates and deletes.
package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// Open's own errors.
var (
	ErrInUse   = errors.New("another sync is using the schema")
	ErrForeign = errors.New("the schema has a table or view that is not a replica's")
)

const (
	// loaders is how many parts of a snapshot are copied at once, each over a connection of its own.
	loaders = 3
	// lockClass is the first key of the advisory lock. The second is the schema's oid.
	lockClass = 0x6f666564
	// holderPrefix starts the application_name of every session of sync.
	holderPrefix = "orderfeed sync "
)

// Target is an open replica. After a lost connection, its next call connects again.
type Target struct {
	database
	// holder names this Target in the state table, and its sessions on the server.
	holder string
	// main holds the advisory lock.
	main *connection
}

var _ replica.ParallelTarget = (*Target)(nil)

// Open opens the replica in the current schema of the database that a postgres:// URL names, creating it if need be.
// While the Target is connected, no other Open of that schema succeeds. No error holds the password.
func Open(ctx context.Context, url string) (*Target, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	t := &Target{database: database{config: config, silence: defaultSilence}, holder: holderPrefix + rand.Text()}
	config.RuntimeParams["application_name"] = t.holder
	if _, err := t.connected(ctx); err != nil {
		return nil, fmt.Errorf("replica in PostgreSQL at %s: %w", describeAddress(config), err)
	}
	return t, nil
}

// Close releases the schema.
func (t *Target) Close() error {
	if t.main != nil {
		t.main.close()
	}
	return nil
}

func (t *Target) connected(ctx context.Context) (*connection, error) {
	if t.main != nil && !t.main.conn.IsClosed() {
		return t.main, nil
	}
	c, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	err = t.lock(ctx, c)
	if t.main != nil && errors.Is(err, ErrInUse) { // Another sync came while the connection was lost, and may soon end.
		err = fmt.Errorf("%w: %w", replica.ErrUnavailable, err)
	}
	if err == nil {
		err = t.prepare(ctx, c)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	t.main = c
	return c, nil
}

func (t *Target) lock(ctx context.Context, c *connection) error {
	var name string
	var oid int32
	err := c.scan(ctx, "SELECT nspname, oid::int FROM pg_namespace WHERE nspname = current_schema()", nil, &name, &oid)
	if errors.Is(err, pgx.ErrNoRows) {
		return errors.New("the connection's search_path names no schema that exists and that the user may use; " +
			"create one with CREATE SCHEMA")
	}
	if err != nil {
		return fmt.Errorf("finding its schema: %w", err)
	}
	t.schema = pgx.Identifier{name}.Sanitize()

	// The server may not have noticed that our earlier connections are lost.
	const endOwnSessions = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = $1 AND pid != pg_backend_pid()`
	if err := c.exec(ctx, endOwnSessions, t.holder); err != nil {
		return fmt.Errorf("ending its lost sessions: %w", err)
	}
	// The session of a sync that was just killed takes a moment to end.
	err = c.exec(ctx, fmt.Sprintf("SET LOCAL lock_timeout = '3s'; SELECT pg_advisory_lock(%d, %d)", lockClass, oid))
	if hasCode(err, lockNotAvailable) {
		return ErrInUse
	}
	return err
}

// Update implements replica.Target.
func (t *Target) Update(ctx context.Context, change func(replica.Tx) (replica.Checkpoint, error)) error {
	c, err := t.connected(ctx)
	if err != nil {
		return err
	}
	return t.update(ctx, c, change)
}

// Loaders implements replica.ParallelTarget.
func (t *Target) Loaders() int { return loaders }

// UpdateStage implements replica.ParallelTarget.
func (t *Target) UpdateStage(ctx context.Context, change func(replica.Tx) (replica.Checkpoint, error)) error {
	c, err := t.connect(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	return t.update(ctx, c, change)
}

func (t *Target) update(ctx context.Context, c *connection, change func(replica.Tx) (replica.Checkpoint, error)) error {
	return c.transact(ctx, func() error {
		next, err := change(&tx{connection: c, encoder: newEncoder()})
		if err != nil {
			return err
		}
		// A loader's connection may outlive the one with the lock, and so meet the next sync.
		saved, err := c.change(ctx, "UPDATE @orderfeed_state SET checkpoint = $1 WHERE holder = $2", next, t.holder)
		if err != nil {
			return fmt.Errorf("saving the replica's checkpoint: %w", err)
		}
		if saved == 0 {
			return ErrInUse
		}
		return nil
	})
}

func (c *connection) transact(ctx context.Context, change func() error) error {
	if err := c.exec(ctx, "BEGIN"); err != nil {
		return fmt.Errorf("beginning a write to the replica: %w", err)
	}
	uncancelled := context.WithoutCancel(ctx) // an interrupted COMMIT would leave its outcome unknown
	if err := change(); err != nil {
		if c.exec(uncancelled, "ROLLBACK") != nil {
			c.close()
		}
		return err
	}
	if err := c.exec(uncancelled, "COMMIT"); err != nil {
		return fmt.Errorf("committing to the replica: %w", err)
	}
	return nil
}

// Checkpoint implements replica.Target.
func (t *Target) Checkpoint(ctx context.Context) (at replica.Checkpoint, err error) {
	c, err := t.connected(ctx)
	if err == nil {
		err = c.scan(ctx, "SELECT checkpoint FROM @orderfeed_state", nil, &at)
	}
	if err != nil {
		return at, fmt.Errorf("reading the replica's checkpoint: %w", err)
	}
	return at, nil
}

const saveRun = `WITH old AS (
		DELETE FROM @orderfeed_runs WHERE id != $1 AND started_at <=
			(SELECT started_at FROM @orderfeed_runs WHERE id != $1 ORDER BY started_at DESC OFFSET $4 - 1 LIMIT 1))
	INSERT INTO @orderfeed_runs (id, started_at, record) VALUES ($1, $2, $3)
	ON CONFLICT (id) DO UPDATE SET record = excluded.record`

// SaveRun implements replica.Target.
func (t *Target) SaveRun(ctx context.Context, run replica.Run) error {
	c, err := t.connected(ctx)
	if err == nil {
		err = c.exec(ctx, saveRun, run.ID, run.StartedAt.Time, run, replica.KeptRuns)
	}
	if err != nil {
		return fmt.Errorf("saving the record of the run: %w", err)
	}
	return nil
}

// Package sqlite keeps a replica in a SQLite file, whose table "orders" has the live orders. Views give them typed
// columns.
//
// The file is in WAL mode, so readers neither wait nor see part of a commit. Users may add tables, views, indexes and
// triggers: rows reach a table that has any only through ordinary inserts, updates and deletes.
package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// Open's own errors.
var (
	ErrInUse   = errors.New("another sync is using the file")
	ErrForeign = errors.New(`the database has a table "orders" that is not a replica's; sync into another file`)
)

// A user's own write may hold the file for a while.
const waitForWriters = "busy_timeout(60000)"

// Target is an open replica. It is not safe for concurrent use.
type Target struct {
	db   *sql.DB
	conn *sql.Conn
	lock *flock.Flock
	// traces is what Scrub has yet to remove.
	traces traces
	// copying waits for copyLog.
	copying sync.WaitGroup
}

var _ replica.Scrubber = (*Target)(nil)

// Open opens the replica at path, creating it if need be. Until Close, or the end of the process, no other Open of
// the file succeeds.
func Open(ctx context.Context, path string) (*Target, error) {
	t := &Target{}
	if err := t.open(ctx, path); err != nil {
		return nil, errors.Join(fmt.Errorf("replica %s: %w", path, err), t.Close())
	}
	return t, nil
}

func (t *Target) open(ctx context.Context, path string) error {
	path, err := resolve(path)
	if err != nil {
		return err
	}
	name := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=" + waitForWriters,
	}
	t.db, err = sql.Open("sqlite", name.String())
	if err != nil {
		return err
	}
	t.conn, err = t.db.Conn(ctx)
	if err != nil {
		return err
	}
	// The lock is on a file of its own, because closing any descriptor of the database drops SQLite's locks.
	t.lock = flock.New(path + "-lock")
	locked, err := t.lock.TryLock()
	if err != nil {
		return err
	}
	if !locked {
		return ErrInUse
	}
	return t.prepare(ctx)
}

// resolve creates the file, for its owner alone, if there is none, and gives the one name that all links lead to.
func resolve(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case path == "":
		return "", errors.New("the path is empty")
	case errors.Is(err, fs.ErrNotExist):
		var file *os.File
		file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err == nil {
			err = file.Close()
		}
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("the path is not a file")
	}
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// Close releases the file.
func (t *Target) Close() error {
	t.copying.Wait()
	var errs []error
	if t.conn != nil {
		errs = append(errs, t.conn.Close())
	}
	if t.db != nil {
		errs = append(errs, t.db.Close())
	}
	if t.lock != nil {
		errs = append(errs, t.lock.Unlock())
	}
	t.conn, t.db, t.lock = nil, nil, nil
	return errors.Join(errs...)
}

func (t *Target) exec(ctx context.Context, query string, args ...any) error {
	_, err := t.conn.ExecContext(ctx, query, args...)
	return err
}

// transact commits what change does together with the checkpoint that it returns. It does without sql.Tx, which
// cannot go on after a trigger has rolled the transaction back.
func (t *Target) transact(ctx context.Context, change func() (replica.Checkpoint, error)) error {
	uncancelled := context.WithoutCancel(ctx) // an interrupted COMMIT would leave its outcome unknown
	committed := false
	defer func() {
		if !committed {
			_ = t.exec(uncancelled, "ROLLBACK") // some errors have rolled back already
		}
	}()
	if err := t.exec(ctx, "BEGIN IMMEDIATE"); err != nil {
		return fmt.Errorf("locking the replica for a write: %w", err)
	}
	next, err := change()
	if err != nil {
		return err
	}
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := t.exec(uncancelled, "UPDATE orderfeed_state SET checkpoint = ?", string(text)); err != nil {
		return fmt.Errorf("saving the replica's checkpoint: %w", err)
	}
	t.copying.Wait()
	if err := t.exec(uncancelled, "COMMIT"); err != nil {
		return fmt.Errorf("committing to the replica: %w", err)
	}
	committed = true
	return nil
}

// copyLog copies the write-ahead log into the file over a second connection, while the next transaction does its work.
// SQLite does the same inside a commit once the log is long, and then finds little left. That also makes up for a failure.
func (t *Target) copyLog() {
	t.copying.Go(func() { _, _ = t.db.Exec("PRAGMA wal_checkpoint(PASSIVE)") })
}

// Checkpoint implements replica.Target.
func (t *Target) Checkpoint(ctx context.Context) (at replica.Checkpoint, err error) {
	var text []byte
	err = t.conn.QueryRowContext(ctx, "SELECT checkpoint FROM orderfeed_state").Scan(&text)
	if err == nil {
		err = json.Unmarshal(text, &at)
	}
	if err != nil {
		return at, fmt.Errorf("reading the replica's checkpoint: %w", err)
	}
	return at, nil
}

// SaveRun implements replica.Target.
func (t *Target) SaveRun(ctx context.Context, run replica.Run) error {
	text, err := json.Marshal(run)
	if err != nil {
		return err
	}
	err = t.exec(ctx, `INSERT INTO orderfeed_runs (id, started_at, record) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET record = excluded.record`, run.ID, run.StartedAt.String(), string(text))
	if err != nil {
		return fmt.Errorf("saving the record of the run: %w", err)
	}
	const deleteOld = "DELETE FROM orderfeed_runs WHERE rowid <= (SELECT max(rowid) FROM orderfeed_runs) - ?"
	if err := t.exec(ctx, deleteOld, replica.KeptRuns); err != nil {
		return fmt.Errorf("removing the records of old runs: %w", err)
	}
	return nil
}

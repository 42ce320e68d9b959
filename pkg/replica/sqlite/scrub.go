package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// With secure_delete, SQLite overwrites a row where it lies now. Two kinds of copies remain: earlier versions of its page
// in the write-ahead log, and what SQLite left behind in a page's unused middle when it moved the row. A sweep reads
// every page and clears that middle.

const (
	// An order may be erased after its deletion, and the feed does not tell of that, so a deletion needs a sweep too.
	// As deletions can be frequent, a follower then rests this many times as long as its last sweep took.
	restFactor = 100
	// quickSweep is short enough to need no rest.
	quickSweep = 250 * time.Millisecond
	// waitForReaders is how long the emptying of the log may delay the next changes.
	waitForReaders = "busy_timeout(1000)"
)

// traces says where old values may still be.
type traces struct {
	inLog bool
	// inPages is also stored, as needs_sweep, in the commit that causes it.
	inPages bool
	// restUntil is the earliest time of the next sweep.
	restUntil time.Time
}

// findTraces takes over what an earlier run left.
func (t *Target) findTraces(ctx context.Context) error {
	t.traces.inLog = true
	return t.conn.QueryRowContext(ctx, "SELECT needs_sweep FROM orderfeed_state").Scan(&t.traces.inPages)
}

func (x *tx) noteTraces(changes []replica.Change) error {
	erases := slices.ContainsFunc(changes, func(c replica.Change) bool { return c.HasRow && c.Erased() })
	deletes := slices.ContainsFunc(changes, func(c replica.Change) bool { return c.HasRow && c.Deleted })
	if !erases && !deletes {
		return nil
	}
	traces := &x.target.traces
	traces.inLog, traces.inPages = true, true
	if erases {
		traces.restUntil = time.Time{}
	}
	return x.exec("UPDATE orderfeed_state SET needs_sweep = 1")
}

// Scrub implements replica.Scrubber.
func (t *Target) Scrub(ctx context.Context) error {
	if started := time.Now(); t.traces.inPages && started.After(t.traces.restUntil) {
		if err := t.sweep(ctx); err != nil {
			return fmt.Errorf("clearing the unused parts of its pages: %w", err)
		}
		t.traces = traces{inLog: true}
		if took := time.Since(started); took > quickSweep {
			t.traces.restUntil = time.Now().Add(restFactor * took)
		}
	}
	if !t.traces.inLog {
		return nil
	}
	err := t.emptyLog(ctx)
	t.traces.inLog = err != nil
	return err
}

func (t *Target) emptyLog(ctx context.Context) error {
	t.copying.Wait()
	if err := t.exec(ctx, "PRAGMA "+waitForReaders); err != nil {
		return err
	}
	var busy bool
	err := t.conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
	if err == nil && busy {
		err = replica.ErrBusy
	}
	return cmp.Or(t.exec(context.WithoutCancel(ctx), "PRAGMA "+waitForWriters), err)
}

// treePages reads the pages of every table and index. Overflow pages have no unused middle.
const treePages = `SELECT pgno, data FROM dbstat CROSS JOIN sqlite_dbpage ON pgno = pageno
	WHERE pagetype IN ('leaf', 'internal') AND pageno > 1`

func (t *Target) sweep(ctx context.Context) error {
	at, err := t.Checkpoint(ctx)
	if err != nil {
		return err
	}
	return t.transact(ctx, func() (replica.Checkpoint, error) {
		type page struct {
			number int64
			data   sql.RawBytes
		}
		var unclean []int64
		for p, err := range query(ctx, t, treePages, nil, func(p *page) []any { return []any{&p.number, &p.data} }) {
			if err != nil {
				return at, err
			}
			if middle := unusedMiddle(p.data); bytes.Count(middle, []byte{0}) != len(middle) {
				unclean = append(unclean, p.number)
			}
		}
		for _, number := range unclean {
			var data []byte
			if err := t.conn.QueryRowContext(ctx, "SELECT data FROM sqlite_dbpage WHERE pgno = ?", number).Scan(&data); err != nil {
				return at, err
			}
			clear(unusedMiddle(data))
			if err := t.exec(ctx, "UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", data, number); err != nil {
				return at, err
			}
		}
		return at, t.exec(ctx, "UPDATE orderfeed_state SET needs_sweep = 0")
	})
}

// unusedMiddle is the part of a b-tree page between its cell pointers and its cells.
// See https://www.sqlite.org/fileformat2.html#b_tree_pages.
func unusedMiddle(page []byte) []byte {
	const leafFlag, leafHeader, interiorHeader = 0x08, 8, 12
	start := interiorHeader
	if page[0]&leafFlag != 0 {
		start = leafHeader
	}
	start += 2 * int(binary.BigEndian.Uint16(page[3:]))
	end := cmp.Or(int(binary.BigEndian.Uint16(page[5:])), 1<<16)
	if start > end || end > len(page) { // The page is damaged, which SQLite reports when it uses it.
		return nil
	}
	return page[start:end]
}

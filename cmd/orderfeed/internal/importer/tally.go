package importer

import (
	"database/sql"
	"encoding/binary"
	"fmt"

	_ "modernc.org/sqlite" // the tally's overflow
)

// tallyInMemory is as many different lines as fit in about 40 MB.
const tallyInMemory = 1_500_000

// tally counts equal lines. Those that do not fit in memory go to a temporary SQLite database, which has no name on
// disk and so goes with the process.
type tally struct {
	limit    int
	memory   map[int64]int64
	overflow *sql.DB
	tx       *sql.Tx
	upsert   *sql.Stmt
}

func newTally(limit int) *tally { return &tally{limit: limit, memory: map[int64]int64{}} }

// count tells how often it was given the hash before. Half of the hash is enough: two lines that shared a count would
// still have different keys.
func (t *tally) count(hash lineHash) (before int64, err error) {
	short := int64(binary.BigEndian.Uint64(hash[:]))
	before = t.memory[short]
	if before > 0 || len(t.memory) < t.limit {
		t.memory[short]++
		return before, nil
	}
	if t.upsert == nil {
		err = t.openOverflow()
	}
	if err == nil {
		err = t.upsert.QueryRow(short).Scan(&before)
	}
	if err != nil {
		return 0, fmt.Errorf("count lines in a temporary file: %w", err)
	}
	return before, nil
}

func (t *tally) openOverflow() (err error) {
	t.overflow, err = sql.Open("sqlite", "")
	if err != nil {
		return err
	}
	tx, err := t.overflow.Begin()
	if err != nil {
		return err
	}
	const create = `PRAGMA cache_size = -32000; CREATE TABLE seen (hash INTEGER PRIMARY KEY, repeats INTEGER)`
	if _, err := tx.Exec(create); err != nil {
		return err
	}
	t.tx = tx
	t.upsert, err = tx.Prepare(`INSERT INTO seen VALUES (?, 0)
		ON CONFLICT DO UPDATE SET repeats = repeats + 1 RETURNING repeats`)
	return err
}

func (t *tally) close() {
	if t.tx != nil {
		_ = t.tx.Rollback() // Nothing in it is wanted any more.
		t.overflow.Close()
	}
}

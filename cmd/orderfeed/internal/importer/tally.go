package importer

import (
	"database/sql"
	"encoding/binary"
	"fmt"

	_ "modernc.org/sqlite" // the tally's overflow
)

// tallyInMemory is as many different lines as fit in about 40 MB.
const tallyInMemory = 1_500_000

// tally remembers a number for each hash. Those that do not fit in memory go to a temporary SQLite database, which has no
// name on disk and so goes with the process.
//
// Half of a hash is enough. Two lines that shared a count would still have different keys, and of two names that shared
// a value the later would be refused, not lost.
type tally struct {
	limit    int
	memory   map[int64]int64
	overflow *sql.DB
	tx       *sql.Tx
	upsert   *sql.Stmt
}

func newTally(limit int) *tally { return &tally{limit: limit, memory: map[int64]int64{}} }

func half(hash lineHash) int64 { return int64(binary.BigEndian.Uint64(hash[:])) }

// count tells how often it was given the hash before.
func (t *tally) count(hash lineHash) (before int64, err error) {
	before, _, err = t.note(half(hash), 0, 1)
	return before, err
}

// compare tells whether it was given the name before, and whether the first time was with this value.
func (t *tally) compare(name, value lineHash) (repeated, equal bool, err error) {
	first, repeated, err := t.note(half(name), half(value), 0)
	return repeated, first == half(value), err
}

// note gives a new hash the first number, or raises a known one's by the step. It returns the hash's number.
func (t *tally) note(hash, first, step int64) (number int64, known bool, err error) {
	number, known = t.memory[hash]
	switch {
	case known:
		t.memory[hash] = number + step
		return number + step, true, nil
	case len(t.memory) < t.limit:
		t.memory[hash] = first
		return first, false, nil
	case t.upsert == nil:
		err = t.openOverflow()
	}
	if err == nil {
		err = t.upsert.QueryRow(hash, first, step).Scan(&number, &known)
	}
	if err != nil {
		return 0, false, fmt.Errorf("remember the orders in a temporary file: %w", err)
	}
	return number, known, nil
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
	const create = `PRAGMA cache_size = -32000; CREATE TABLE seen (hash INTEGER PRIMARY KEY, number INTEGER, known INTEGER)`
	if _, err := tx.Exec(create); err != nil {
		return err
	}
	t.tx = tx
	t.upsert, err = tx.Prepare(`INSERT INTO seen VALUES (?1, ?2, FALSE)
		ON CONFLICT DO UPDATE SET number = number + ?3, known = TRUE RETURNING number, known`)
	return err
}

func (t *tally) close() {
	if t.tx != nil {
		_ = t.tx.Rollback() // Nothing in it is wanted any more.
		t.overflow.Close()
	}
}

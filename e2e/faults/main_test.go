// Package faults proves that Orderfeed loses nothing, and recovers, when its processes, stores and network fail. Clients
// work through a seeded schedule of faults and keep their own record. A checker then compares that record with everything
// that the deployment stored and sent. docs/fault-test.md says how to run it.
package faults

import (
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
)

var (
	faultCount   = flag.Int("faults", 0, "how many faults to inject; 0 is one of each kind")
	kindPattern  = flag.String("kinds", "", "inject only the faults whose names match this regular expression")
	seed         = flag.Uint64("seed", 1, "the seed of the faults' schedule and of the clients' choices")
	shardMembers = flag.Int("shard-members", 1, "members of each shard's replica set")
)

// giveUpAfter ends a call or a start that keeps failing. It is longer than a round of faults and the recovery from it.
const giveUpAfter = 3 * time.Minute

func TestMain(m *testing.M) { apptest.Main(m) }

// await reports whether holds came true by the deadline.
func await(deadline time.Time, holds func() bool) bool {
	for !holds() {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

// syncList is a list to which several goroutines add.
type syncList[Entry any] struct {
	mutex   sync.Mutex
	entries []Entry
}

func (l *syncList[Entry]) add(entry Entry) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = append(l.entries, entry)
}

func (l *syncList[Entry]) clear() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.entries = nil
}

// all returns the entries so far. The caller must not change them.
func (l *syncList[Entry]) all() []Entry {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.entries[:len(l.entries):len(l.entries)]
}

func (l *syncList[Entry]) last() (entry Entry) {
	if all := l.all(); len(all) > 0 {
		return all[len(all)-1]
	}
	return entry
}

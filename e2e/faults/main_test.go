// Package faults proves that Orderfeed loses nothing while its processes and stores fail. Clients work through a
// seeded schedule of faults and keep their own record; a checker then holds that record against everything that the
// deployment stored and sent. docs/fault-test.md says how to run it.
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
	seed         = flag.Uint64("seed", 1, "the seed of the faults' schedule and of the clients' choices")
	shardMembers = flag.Int("shard-members", 1, "members of each shard's replica set")
)

// patience is how long anything may take to recover before it counts as lost. It is far above any lease or election,
// so that a loaded computer fails no test.
const patience = 3 * time.Minute

func TestMain(m *testing.M) { apptest.Main(m) }

// notebook is a list to which several goroutines add.
type notebook[Entry any] struct {
	mutex   sync.Mutex
	entries []Entry
}

func (n *notebook[Entry]) add(entry Entry) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.entries = append(n.entries, entry)
}

// all returns the entries so far, which are never changed.
func (n *notebook[Entry]) all() []Entry {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.entries[:len(n.entries):len(n.entries)]
}

func (n *notebook[Entry]) last() (entry Entry) {
	if all := n.all(); len(all) > 0 {
		return all[len(all)-1]
	}
	return entry
}

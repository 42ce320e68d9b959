package commit

import (
	"sync"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// trustAfter is how many commits in a row must find a head where this process left it before the next assumes so.
// Replicas that alternate seldom reach it, so they seldom waste a transaction on a wrong guess.
const trustAfter = 8

// leftHeads remembers where this process left each tenant's head. It only saves a read: the write of a guessed head
// names the position that it started from.
type leftHeads struct {
	mutex    sync.Mutex
	byTenant map[string]leftHead
}

type leftHead struct {
	orderstore.Head
	streak int
}

// note takes in a transaction that has committed.
func (l *leftHeads) note(committed map[string]*Tx) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byTenant == nil {
		l.byTenant = map[string]leftHead{}
	}
	for tenant, tx := range committed {
		if tx.head.Sequence == tx.start.Sequence {
			continue
		}
		next := leftHead{Head: tx.head}
		if last := l.byTenant[tenant]; last.Position() == tx.head.PositionOf(tx.start) {
			next.streak = last.streak + 1
		}
		l.byTenant[tenant] = next
	}
}

// guess returns the tenant's head as it was left, and whether it is likely to be there still.
func (l *leftHeads) guess(tenant string) (head orderstore.Head, likely bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.byTenant[tenant].Head, l.byTenant[tenant].streak >= trustAfter
}

// contended reports whether another process had moved the tenant's head before this one's last commit.
func (l *leftHeads) contended(tenant string) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	left, known := l.byTenant[tenant]
	return known && left.streak == 0
}

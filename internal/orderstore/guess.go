package orderstore

import "sync"

// trustAfter is how many commits in a row must find a head where this process left it before the next assumes so.
// Replicas that take turns seldom reach it, so they seldom waste a transaction on a wrong guess.
const trustAfter = 8

// leftHeads remembers where this process left each tenant's head. It only saves a read: the write of a head names the
// position that it started from.
type leftHeads struct {
	mutex    sync.Mutex
	byTenant map[string]leftHead
}

type leftHead struct {
	Head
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
		if last := l.byTenant[tenant]; last.Position() == (Position{tx.head.Epoch, tx.start.Sequence}) {
			next.streak = last.streak + 1
		}
		l.byTenant[tenant] = next
	}
}

// guess returns the heads that are probably where they were left, and the tenants whose heads must be read.
func (l *leftHeads) guess(tenants []string) (heads []Head, unknown []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, tenant := range tenants {
		if left := l.byTenant[tenant]; left.streak >= trustAfter {
			heads = append(heads, left.Head)
		} else {
			unknown = append(unknown, tenant)
		}
	}
	return heads, unknown
}

package commit

import (
	"sync"

	"github.com/orderfeed/orderfeed/internal/orderstore"
)

// rivals notices the tenants that another instance writes to as well.
type rivals struct {
	mutex    sync.Mutex
	byTenant map[string]lastCommit
}

type lastCommit struct {
	// left is where the commit left the head.
	left orderstore.Position
	// followedRival is true if the head was not where this instance had left it before.
	followedRival bool
}

// note takes in a transaction that has committed.
func (r *rivals) note(committed map[string]*Tx) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for tenant, tx := range committed {
		if tx.head.Sequence != tx.start.Sequence {
			followedRival := r.byTenant[tenant].left != tx.head.PositionOf(tx.start)
			r.byTenant[tenant] = lastCommit{left: tx.head.Position(), followedRival: followedRival}
		}
	}
}

// likely reports whether the tenant's next commit will probably meet another instance's.
func (r *rivals) likely(tenant string) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.byTenant[tenant].followedRival
}

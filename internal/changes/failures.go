package changes

import (
	"log/slog"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// failureLogPause keeps a damaged tenant, which fails at every write, from filling the log.
const failureLogPause = time.Minute

var tenantFailures = promauto.NewCounter(prometheus.CounterOpts{
	Name: "orderfeed_feed_tenant_failures_total",
	Help: "Times that one tenant's events could not be read or relayed, while those of others could.",
})

// failureLog tells the operator of tenants whose feed has stopped.
type failureLog struct {
	log    *slog.Logger
	mutex  sync.Mutex
	logged map[string]time.Time
}

func (f *failureLog) add(tenant string, err error) {
	// The tenant is being migrated or repaired, which ends by itself.
	if contract.HasCode(err, contract.CodeUnavailable) {
		return
	}
	tenantFailures.Inc()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if time.Since(f.logged[tenant]) >= failureLogPause {
		f.logged[tenant] = time.Now()
		f.log.Error("a tenant's feed has stopped", "tenant", tenant, "error", err)
	}
}

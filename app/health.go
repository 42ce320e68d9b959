package app

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/base/telemetry"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checkTimeout is shorter than a probe's timeout, so that the answer can name a store that hangs.
const checkTimeout = 2 * time.Second

// store is a store that requests need. NATS is not one: the relay catches up when NATS returns.
type store struct {
	name string
	up   *telemetry.Measurement
}

var mongoDBStore, s3Store = newStore("MongoDB"), newStore("S3")

func newStore(name string) store {
	return store{name: name, up: telemetry.NewMeasurement(prometheus.GaugeOpts{
		Name: "orderfeed_store_up", Help: "Whether the store answered when /readyz last asked it.",
		ConstLabels: prometheus.Labels{"store": name},
	})}
}

// storeCheck is a store with the way to ask whether it answers.
type storeCheck struct {
	store
	ping func(context.Context) error
}

type health struct {
	Status      string   `json:"status"`
	FailingJobs []string `json:"failingJobs,omitempty"`
}

// alive fails only for what a restart cures. A job that fails is named but leaves the answer at 200, as the cause is
// usually a store, and every instance would be restarted for it.
func alive(w http.ResponseWriter, _ *httpapi.Request) error {
	jobs := background.CheckHealth()
	if len(jobs.Stuck) > 0 {
		return contract.Errorf(contract.CodeUnavailable, "These background jobs are stuck: %s.", strings.Join(jobs.Stuck, ", "))
	}
	return httpapi.JSON(w, http.StatusOK, health{Status: "ok", FailingJobs: jobs.Failing})
}

// ready tells whether requests can be served. Background jobs have no part in that.
func (s *Server) ready(w http.ResponseWriter, r *httpapi.Request) error {
	if s.outdated.Load() {
		return errOutdated()
	}
	if s.draining.Load() {
		return contract.Errorf(contract.CodeUnavailable, "The server is shutting down.")
	}
	// A caller that leaves must not make a store look down.
	ctx, cancel := background.Grace(r.Context(), checkTimeout)
	defer cancel()
	var checks errgroup.Group
	for _, check := range s.checks {
		checks.Go(func() error {
			if err := check.ping(ctx); err != nil {
				check.up.Record(0, nil)
				s.log.Warn("not ready", "store", check.name, "error", err)
				return contract.Errorf(contract.CodeUnavailable, "%s does not answer.", check.name)
			}
			check.up.Record(1, nil)
			return nil
		})
	}
	if err := checks.Wait(); err != nil {
		return err
	}
	return httpapi.JSON(w, http.StatusOK, health{Status: "ok"})
}

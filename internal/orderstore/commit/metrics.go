package commit

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	commits = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_commits_total", Help: "Transactions of order writes that committed.",
	})
	commitConflicts = promauto.NewCounter(prometheus.CounterOpts{
		Name: "orderfeed_commit_conflicts_total",
		Help: "Transactions of order writes that had to be run again, mostly after meeting another instance's.",
	})
)

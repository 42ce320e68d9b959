package faults

import (
	"slices"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestFaultsLoseNothing(t *testing.T) {
	mongo, nats := teststack.ReplicaSet(t), teststack.NATSCluster(t)
	s3, bucket := teststack.OwnS3(t)
	bucket.PublicEndpoint = bucket.Endpoint // Downloads go around the proxy.
	d := apptest.DeployOn(t, mongo.URI, nats.URL, bucket)
	links := startLinks(t, d.Config.Stores)
	f := startFleet(t, d, links...)
	l := startLoad(t, f, nats.SubscriberURL, impatient)
	l.inject(slices.Concat(
		processFaults(f), clockFaults(f), networkFaults(links), primaryFaults(mongo), natsFaults(nats, l), s3Faults(s3),
		restoreFaults(mongo, l), []fault{natsLoss(nats, l), s3Loss(s3, l)},
	))
	l.finish()
	l.wantRepeats()
}

// The clients have the SDK's default retry policy. The balancer keeps sending to a process until that has ended.
func TestARollingRestartFailsNoCall(t *testing.T) {
	f := startFleet(t, apptest.NewDeployment(t))
	l := startLoad(t, f, f.NATS.SubscriberURL)
	l.awaitRecovery(recoveryBound)
	for _, s := range f.slots {
		s.process.Stop()
		s.address.Store(nil)
		apptest.Must(t, f.start(t.Context(), s))
		l.awaitRecovery(recoveryBound)
	}
	l.finish()
}

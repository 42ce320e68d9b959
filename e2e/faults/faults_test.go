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
	f := startFleet(t, apptest.DeployOn(t, mongo.URI, nats.URL, bucket))
	l := startLoad(t, f, nats.SubscriberURL, impatient)
	inject(t, slices.Concat(processFaults(f), primaryFaults(mongo), natsFaults(nats, l.subscriber.Conn()), s3Faults(s3)))
	l.awaitProgress()
	l.finish()
}

// The clients have the SDK's default retry policy, and the door is slow: it keeps sending to a process until that has gone.
func TestARollingRestartFailsNoCall(t *testing.T) {
	f := startFleet(t, apptest.NewDeployment(t))
	l := startLoad(t, f, f.NATS.SubscriberURL)
	l.awaitProgress()
	for _, s := range f.slots {
		s.process.Stop()
		s.address.Store(nil)
		apptest.Must(t, f.fill(t.Context(), s))
		l.awaitProgress()
	}
	l.finish()
}

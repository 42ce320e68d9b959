package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// natsLoss empties every node under load. The subscriber starts again, as the docs say it must, and gets the whole feed.
func natsLoss(cluster *localstack.NATSCluster, l *load) fault {
	return fault{"loss of NATS's data", loss, nil, func(ctx context.Context, _ *rand.Rand, _ func()) error {
		l.pauseAndCheck() // The stream is about to go, and with it the evidence of earlier faults.
		l.startProducers()
		l.subscriber.stop()
		if err := cluster.Wipe(ctx); err != nil {
			return err
		}
		l.startSubscriber()
		return nil
	}}
}

// s3Loss empties S3 under load, and makes the bucket again. An export that is under way may be lost; no later one may.
func s3Loss(s3 *localstack.S3, l *load) fault {
	return fault{"loss of S3's data", loss, nil, func(ctx context.Context, _ *rand.Rand, wait func()) error {
		n := l.tenants[0]
		if !await(time.Now().Add(recoveryBound), func() bool { return slices.ContainsFunc(n.exports.all(), isFullExport) }) {
			return errors.New("no export has completed")
		}
		earlier := n.exports.all()[slices.IndexFunc(n.exports.all(), isFullExport)]

		l.fleet.s3Losses.Add(1)
		defer l.fleet.s3Losses.Add(1)
		if err := s3.Wipe(ctx); err != nil {
			return err
		}
		wait()
		if _, err := s3.Bucket(ctx, l.fleet.Config.S3.Bucket); err != nil {
			return err
		}
		if records, err := gather(n.api.ExportRecordsRaw(ctx, earlier.ID), recordOf); err == nil {
			return fmt.Errorf("the download of %s, whose files are gone, gave %d orders and no error", earlier.ID, len(records))
		}
		return nil
	}}
}

func isFullExport(e export) bool {
	return e.Status == contract.ExportCompleted && e.since == 0 && !e.lost
}

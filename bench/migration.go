package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["migration"] = scenario{
		about: "the first start on a database that --from-binary wrote, beside the next start",
		run:   runMigration,
	}
}

func runMigration(ctx context.Context, r *rig) error {
	if r.FromBinary == "" {
		return errors.New("name the release to upgrade from, with --from-binary PATH")
	}
	d, err := r.empty(ctx)
	if err != nil {
		return err
	}
	before, err := seedWithRelease(ctx, d)
	if err != nil {
		return fmt.Errorf("seed with %s: %w", r.FromBinary, err)
	}
	var upgraded *server
	start := func() (err error) {
		upgraded, err = d.serve(ctx, "all")
		return err
	}
	first, err := timed(start)
	if err != nil {
		return err
	}
	mib, err := peakMiB(upgraded.command.Process)
	if err != nil {
		return err
	}
	upgraded.stop()
	next, err := timed(start)
	if err != nil {
		return err
	}
	after, err := upgraded.sdk.OrderDigest(ctx)
	if err != nil {
		return err
	}
	if after.State != before.State {
		return fmt.Errorf("the release had %+v, and the upgraded server has %+v", before.State, after.State)
	}
	exported, err := exportedContent(ctx, upgraded.sdk)
	if err != nil {
		return err
	}
	if exported != after.ContentDigest {
		return fmt.Errorf("the server's content digest is %s, and an export's is %s", after.ContentDigest, exported)
	}
	reportFigure(fmt.Sprintf("%d orders, from the start until ready", after.Count), "%s; %.0f orders/s; the next start %s",
		short(first), float64(after.Count)/first.Seconds(), short(next))
	reportMemory("the server's peak memory", mib)
	reportFigure("content digest of the server and of an export", "%s", exported)
	return nil
}

// seedWithRelease fills the database and the stream through the earlier binary, and stops it.
func seedWithRelease(ctx context.Context, d *deployment) (head contract.HeadState, err error) {
	release, err := d.serveBinary(ctx, d.rig.FromBinary, "all")
	if err != nil {
		return head, err
	}
	fmt.Fprintf(os.Stderr, "  seeding %d orders\n", d.rig.Orders)
	if _, err := seedWith(ctx, release.sdk, d.rig.Orders, makeBasic); err != nil {
		return head, err
	}
	js, err := d.jetStream(d.nats.URL)
	if err != nil {
		return head, err
	}
	if _, err := awaitMessages(ctx, js, contract.StreamName, d.rig.Orders); err != nil {
		return head, err
	}
	head, err = release.sdk.OrderDigest(ctx)
	release.stop()
	return head, errors.Join(err, d.flushToDisk(ctx))
}

// exportedContent makes an export and computes the content digest from its lines.
func exportedContent(ctx context.Context, sdk *client.Client) (sum contract.Digest, err error) {
	export, err := sdk.CreateExport(ctx, contract.ExportRequest{})
	if err != nil {
		return 0, err
	}
	for line, err := range sdk.ExportRecordsRaw(ctx, export.ID) {
		if err != nil {
			return 0, err
		}
		sum += contract.ContentDigest(line)
	}
	return sum, sdk.DeleteExport(ctx, export.ID)
}

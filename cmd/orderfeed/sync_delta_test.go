package main

import (
	"os"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/delta"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/replica"
)

func TestSyncKeepsADeltaTableInAFolderAndInS3(t *testing.T) {
	sh, api := connected(t)
	api.Seed(30)
	bucket := teststack.Bucket(t)
	sh = sh.with(teststack.AWSVariables(bucket)...)
	recordOf := func(p *program) delta.Run { return parseLines[delta.Run](t, p.exits(0).stdout.String())[0] }
	equal(t, "in S3", recordOf(sh.start("sync", "delta:s3://"+bucket.Bucket+"/lake/orders", "--verify")).State, api.Head().State)
	sh.start("sync", "delta:s3://no-such-bucket/orders", "--follow").exits(exitFailed, "NoSuchBucket")

	follower := sh.start("sync", "delta:orders", "--follow", "--every", "50ms")
	follower.says("following changes")
	api.Create()
	follower.says("Version 1 of the table holds sequence 31")
	run := recordOf(follower.interrupt())
	equal(t, "the follower's end", run.Stopped, replica.StopInterrupted)
	equal(t, "the follower's state", run.State, api.Head().State)
	folder, err := os.Stat(sh.path("orders"))
	apptest.Must(t, err)
	equal(t, "who may open the folder", folder.Mode().Perm(), 0o700)
}

func TestADeltaTargetAndItsFlagsAreChecked(t *testing.T) {
	t.Parallel()
	for _, location := range []string{"", "s3://", "s3:/b/p", "s3://key:secret@b/p", "s3://b//p", "gs://b/p", "///data", "~/orders"} {
		if err := (&syncCommand{Target: deltaScheme + location}).Validate(); err == nil {
			t.Errorf("delta:%s was accepted", location)
		}
	}
	sh := newShell(t)
	sh.start("sync", "delta:orders", "--every", "1m").exits(exitUsage, "--every needs --follow")
	sh.start("sync", "delta:orders", "--follow", "--every", "0s").exits(exitUsage, "more than 0")
	sh.start("sync", "delta:orders", "--retain=-1h").exits(exitUsage, "negative")
	sh.start("sync", "sqlite:orders.db", "--retain", "1h").exits(exitUsage, "only for a Delta Lake table")
}

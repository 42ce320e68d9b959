package export_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestADeletedExportLeavesNoVersionInTheBucket(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	d.Config.S3 = teststack.VersionedBucketOn(t, localstack.MinIO)
	api := d.Serve(app.All).Caller("shop")
	api.Seed(3)
	export, err := api.SDK.CreateExport(t.Context(), contract.ExportRequest{})
	apptest.Must(t, err)
	teststack.Eventually(t, "the export", func() bool { return get(api, export.ID).Status == contract.ExportCompleted })
	if stored := teststack.StoredVersions(t, d.Config.S3); len(stored) < 2 {
		t.Fatalf("want a part and a manifest, got %q", stored)
	}
	apptest.Must(t, api.SDK.DeleteExport(t.Context(), export.ID))
	teststack.Eventually(t, "an empty bucket", func() bool { return len(teststack.StoredVersions(t, d.Config.S3)) == 0 })
}

func TestTheServiceRefusesAWrongBucketButStartsWhileS3IsAway(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	s3, bucket := teststack.OwnS3(t)
	d.Config.S3 = bucket
	mistyped := d.Config
	mistyped.S3.Bucket = "mistyped"
	_, err := app.New(t.Context(), mistyped, slog.New(slog.DiscardHandler), "export")
	if err == nil || !strings.Contains(err.Error(), "ORDERFEED_S3_BUCKET") {
		t.Errorf("got %v", err)
	}
	s3.Kill()
	d.Serve("export").Caller("shop").Get("/v1/exports").Want(200)
}

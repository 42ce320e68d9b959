package objectstore_test

import (
	"slices"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func putAll(t *testing.T, store objectstore.Store, keys ...string) {
	t.Helper()
	for _, key := range keys {
		check(t, store.Put(t.Context(), key, upload([]byte(key))))
	}
}

func wantVersions(t *testing.T, cfg objectstore.Config, want ...string) {
	t.Helper()
	if got := teststack.StoredVersions(t, cfg); !slices.Equal(got, want) {
		t.Errorf("the bucket holds versions of %q, want %q", got, want)
	}
}

func TestDeleteRemovesEveryVersionAndMarkerOfItsKeysOnly(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		putAll(t, store, "e/twice", "e/twice", "e/hidden", "e/twice-kept", "e/twice-kept")
		check(t, teststack.S3Client(t, cfg).RemoveObject(t.Context(), cfg.Bucket, "e/hidden", minio.RemoveObjectOptions{}))
		if got := keys(t, store, "e/"); !slices.Equal(got, []string{"e/hidden", "e/twice", "e/twice-kept"}) {
			t.Errorf("listed %q", got)
		}
		check(t, store.Delete(t.Context(), []string{"e/twice", "e/hidden", "e/never"}))
		wantVersions(t, cfg, "e/twice-kept", "e/twice-kept")
	}, versioned)
}

func TestDeleteRemovesObjectsFromBeforeVersioningAndAfterIt(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		store, client := open(t, cfg), teststack.S3Client(t, cfg)
		putAll(t, store, "e/ä", "e/ö", "e/both")
		check(t, client.EnableVersioning(t.Context(), cfg.Bucket))
		putAll(t, store, "e/both")
		check(t, store.Delete(t.Context(), []string{"e/ä", "e/ö"}))
		wantVersions(t, cfg, "e/both", "e/both")

		check(t, client.SuspendVersioning(t.Context(), cfg.Bucket))
		putAll(t, store, "e/late")
		check(t, store.Delete(t.Context(), []string{"e/late"}))
		check(t, store.Delete(t.Context(), []string{"e/both"}))
		wantVersions(t, cfg)
	}, buckets{"MinIO": plain["MinIO"], "SeaweedFS": plain["SeaweedFS"]})
}

func TestABucketWithoutVersionsNeedsNoRightsToThem(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		for _, lacking := range [][]string{{"s3:ListBucketVersions", "s3:DeleteObjectVersion"}, {"s3:DeleteObjectVersion"}} {
			store := open(t, without(t, cfg, lacking...))
			check(t, store.Check(t.Context(), "e/"))
			putAll(t, store, "e/a", "e/b")
			check(t, store.Delete(t.Context(), keys(t, store, "e/")))
			wantVersions(t, cfg)
		}
	}, plain)
}

func TestVersionsThatCannotBeRemovedAreAnErrorUntilTheRightsAreGiven(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		for _, right := range []string{"s3:ListBucketVersions", "s3:DeleteObjectVersion"} {
			limited := without(t, cfg, right)
			wantRefusal(t, limited, right)
			putAll(t, store, "e/a")
			if err := open(t, limited).Delete(t.Context(), []string{"e/a"}); err == nil {
				t.Errorf("Delete succeeded without %s", right)
			}
		}
		check(t, store.Check(t.Context(), "e/"))
		check(t, store.Delete(t.Context(), keys(t, store, "e/a")))
		wantVersions(t, cfg)
	}, versioned)
}

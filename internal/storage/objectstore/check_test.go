package objectstore_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// without denies requests that need one of the rights on Amazon S3. The test servers' own rights are coarser.
func without(t *testing.T, cfg objectstore.Config, rights ...string) objectstore.Config {
	return behind(t, cfg, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		const denied = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"
		switch {
		case !slices.Contains(rights, rightFor(r, body)):
			server.ServeHTTP(w, r)
		case r.Method == http.MethodPost: // A batch is answered with 200, and its errors are inside.
			_, _ = io.WriteString(w, "<DeleteResult>"+denied+"</DeleteResult>")
		default:
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, denied)
		}
	})
}

func rightFor(r *http.Request, body []byte) string {
	switch query := r.URL.Query(); {
	case query.Has("versions"):
		return "s3:ListBucketVersions"
	case query.Has("list-type"):
		return "s3:ListBucket"
	case query.Has("delete") && bytes.Contains(body, []byte("<VersionId>")):
		return "s3:DeleteObjectVersion"
	case query.Has("delete"):
		return "s3:DeleteObject"
	case r.Method == http.MethodPut:
		return "s3:PutObject"
	}
	return "s3:GetObject"
}

func wantRefusal(t *testing.T, cfg objectstore.Config, naming string) {
	t.Helper()
	err := open(t, cfg).Check(t.Context(), "e/")
	if err == nil || errors.Is(err, objectstore.ErrUnchecked) || !strings.Contains(err.Error(), naming) {
		t.Errorf("want a refusal that names %s, got %v", naming, err)
	} else if strings.Contains(err.Error(), cfg.SecretKey) {
		t.Errorf("the error holds the secret: %v", err)
	}
}

func TestChecksAtOnceRefuseNoGoodBucketAndLeaveNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		var instances errgroup.Group
		for range 3 {
			instances.Go(func() error {
				if err := store.Check(t.Context(), "e/"); !errors.Is(err, objectstore.ErrUnchecked) {
					return err
				}
				return nil
			})
		}
		check(t, instances.Wait())
		check(t, store.Check(t.Context(), "e/"))
		wantVersions(t, cfg)
	})
}

func TestCheckNamesAWrongBucketOrKey(t *testing.T) {
	onBuckets(t, func(t *testing.T, good objectstore.Config) {
		for setting, spoil := range map[string]func(*objectstore.Config){
			"ORDERFEED_S3_BUCKET":     func(c *objectstore.Config) { c.Bucket = "mistyped" },
			"ORDERFEED_S3_ACCESS_KEY": func(c *objectstore.Config) { c.AccessKey = "MISTYPED" },
			"ORDERFEED_S3_SECRET_KEY": func(c *objectstore.Config) { c.SecretKey = "MISTYPED" },
		} {
			cfg := good
			spoil(&cfg)
			wantRefusal(t, cfg, setting)
		}
	}, plain)
}

func TestCheckNamesAWrongRegionOrSchemeAndAMissingRight(t *testing.T) {
	forEachDriver(t, func(t *testing.T, good objectstore.Config) {
		for _, right := range []string{"s3:ListBucket", "s3:PutObject", "s3:GetObject", "s3:DeleteObject"} {
			wantRefusal(t, without(t, good, right), right+" ")
		}
		elsewhere := good
		elsewhere.Region = "eu-west-1"
		wantRefusal(t, elsewhere, "ORDERFEED_S3_REGION")

		secure := without(t, good)
		secure.Endpoint = strings.Replace(secure.Endpoint, "http:", "https:", 1)
		wantRefusal(t, secure, "ORDERFEED_S3_ENDPOINT")
	})
}

func TestCheckBlamesNoSettingWhileTheServerIsAway(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		busy := behind(t, cfg, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		server, down := teststack.OwnS3(t)
		down.Driver = cfg.Driver
		server.Kill()
		for _, away := range []objectstore.Config{busy, down} {
			if err := open(t, away).Check(t.Context(), "e/"); !errors.Is(err, objectstore.ErrUnchecked) {
				t.Errorf("got %v", err)
			}
		}
	})
}

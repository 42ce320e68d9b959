package objectstore

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// role hands out credentials for an hour, each with its number as the session token.
type role struct {
	issued int
	down   bool
}

func (r *role) Retrieve(context.Context) (aws.Credentials, error) {
	if r.down {
		return aws.Credentials{}, errors.New("down")
	}
	r.issued++
	return aws.Credentials{
		AccessKeyID: "key", SecretAccessKey: "secret", SessionToken: strconv.Itoa(r.issued),
		CanExpire: true, Expires: time.Now().Add(time.Hour),
	}, nil
}

func TestALinkNeverOutlastsItsCredentialsWhichAreRenewedEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, err := Open(t.Context(), Config{Endpoint: "http://127.0.0.1", Bucket: "bucket", AccessKey: "key", SecretKey: "secret"})
		if err != nil {
			t.Fatal(err)
		}
		source := &role{}
		store.driver.(*awsDriver).linkCredentials.source = aws.NewCredentialsCache(source)
		for _, step := range []struct {
			name      string
			wait, ttl time.Duration
			down      bool
			wantToken string
			wantLife  time.Duration
		}{
			{"more than the role gives", 0, 24 * time.Hour, false, "1", time.Hour},
			{"not renewed at once", time.Second, 24 * time.Hour, false, "1", time.Hour - time.Second},
			{"still long enough", 40*time.Minute - time.Second, 15 * time.Minute, false, "1", 15 * time.Minute},
			{"renewed early", 10 * time.Minute, 15 * time.Minute, false, "2", 15 * time.Minute},
			{"shortened while the source is down", 50 * time.Minute, 15 * time.Minute, true, "2", 10 * time.Minute},
			{"renewed when it is back", 2 * time.Minute, 15 * time.Minute, false, "3", 15 * time.Minute},
		} {
			time.Sleep(step.wait)
			source.down = step.down
			link, err := store.PresignGet(t.Context(), "k", "k", step.ttl)
			if err != nil {
				t.Fatalf("%s: %v", step.name, err)
			}
			signed, _ := url.ParseQuery(link.URL)
			signedLife, _ := time.ParseDuration(signed.Get("X-Amz-Expires") + "s")
			life := time.Until(link.ExpiresAt)
			if signed.Get("X-Amz-Security-Token") != step.wantToken || life != step.wantLife || signedLife != life {
				t.Errorf("%s: got %s, said to last %s", step.name, link.URL, life)
			}
		}
		source.down = true
		time.Sleep(time.Hour)
		if link, err := store.PresignGet(t.Context(), "k", "k", time.Minute); err == nil {
			t.Errorf("expired credentials signed %s", link.URL)
		}
	})
}

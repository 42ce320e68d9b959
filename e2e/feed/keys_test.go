package feed_test

import (
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/api/apikeys"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestAnExpiredKeyIsToldSoOnAnOpenStreamAndAfterwards(t *testing.T) {
	t.Parallel()
	c := start(t)
	var err error
	c.Key, err = apikeys.New(c.DB()).CreateWith(t.Context(), apikeys.Options{Tenant: c.Tenant, ExpiresAt: time.Now().Add(time.Hour)})
	apptest.Must(t, err)
	stream := openStream(t, c, contract.MediaNDJSON, "")
	// The hour is cut short only now, as a short life could end before the stream has opened.
	soon := contract.NewTime(time.Now().Add(time.Second))
	_, err = c.DB().Collection("api_keys").UpdateByID(t.Context(), apikeys.Hash(c.Key), bson.M{"$set": bson.M{"expiresAt": soon.Time}})
	apptest.Must(t, err)

	cause := "expired at " + soon.String()
	if last := stream.skipHeartbeats(); last.Code != contract.CodeUnauthenticated || !strings.Contains(stream.lines.Text(), cause) {
		t.Errorf("the stream ended with %s", stream.lines.Text())
	}
	if refusal := c.Get("/v1/me").WantError(contract.CodeUnauthenticated); !strings.Contains(refusal.Message, cause) {
		t.Errorf("the refusal says: %s", refusal.Message)
	}
}

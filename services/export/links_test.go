package export_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/webhook/outbox"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func storedNotice(t *testing.T, d *apptest.Deployment, id string) (notice outbox.Notice) {
	t.Helper()
	apptest.Must(t, d.DB().Collection("outbox").FindOne(t.Context(), bson.M{"_id": id}).Decode(&notice))
	return notice
}

func TestNoLinkTakesItsAddressFromARequestsHeaders(t *testing.T) {
	t.Parallel()
	d := apptest.NewDeployment(t)
	c := d.Serve("export").Caller("shop")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, c.URL+"/v1/exports", nil)
	apptest.Must(t, err)
	request.Host = "foreign.test"
	request.Header.Set("X-Forwarded-Proto", "https")
	request.Header.Set("Authorization", "Bearer "+c.Key)
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	apptest.Must(t, err)

	accepted := parse[contract.Export](t, body)
	await(t, c, accepted.ID, contract.ExportCompleted)
	webhook := parse[contract.Webhook](t, storedNotice(t, d, accepted.ID).Body)
	for _, link := range []string{accepted.StatusURL, accepted.EventsURL, webhook.Data.StatusURL} {
		if !strings.HasPrefix(link, c.URL+"/v1/exports/"+accepted.ID) {
			t.Errorf("got the link %s from the server %s", link, c.URL)
		}
	}
}

func TestAReplayAndAWebhookHaveThePresentAddressAndNotAStoredOne(t *testing.T) {
	t.Parallel()
	const earlier, present = "http://foreign.test", "https://shop.test"
	d := apptest.NewDeployment(t)
	newGate(t, d)
	d.Config.PublicURL = earlier
	c := d.Serve("export").Caller("shop")
	first := c.Do(http.MethodPost, "/v1/exports", "", "Idempotency-Key", "nightly").Want(http.StatusAccepted)
	id := apptest.Decode[contract.Export](first).ID
	c.Stop()

	d.Config.PublicURL = present
	c = c.At(d.Serve("export"))
	replay := c.Do(http.MethodPost, "/v1/exports", "", "Idempotency-Key", "nightly").Want(http.StatusAccepted)
	if want := bytes.ReplaceAll(first.Body, []byte(earlier), []byte(present)); !bytes.Equal(replay.Body, want) {
		t.Errorf("got %s, want %s", replay.Body, want)
	}
	cancel(c, id).Want(http.StatusOK)
	if webhook := parse[contract.Webhook](t, storedNotice(t, d, id).Body); webhook.Data.StatusURL != present+"/v1/exports/"+id {
		t.Errorf("got %+v", webhook)
	}
}

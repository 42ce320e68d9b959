package faults

import (
	"sync"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func command(t *testing.T, node *localstack.MongoNode, database string, fields bson.D) bson.Raw {
	t.Helper()
	reply, err := node.Command(t.Context(), database, fields)
	apptest.Must(t, err)
	return reply
}

var plainOrder = contract.Order{Currency: "GBP", Items: []contract.Item{{SKU: "A", Quantity: 1, UnitPrice: "1.00"}}}

// For a moment a new primary has the last writes without knowing that they are committed. A fail point makes
// that moment last.
func TestANewPrimaryAnswersNoReadFromThePast(t *testing.T) {
	ctx, set := t.Context(), teststack.ReplicaSet(t)
	c := apptest.DeployOn(t, set.URI, teststack.NATS(t).URL, teststack.Bucket(t)).Serve(app.All).Caller("shop")
	sdk, err := client.New(c.URL, c.Key, impatient)
	apptest.Must(t, err)
	_, err = sdk.CreateOrder(ctx, plainOrder)
	apptest.Must(t, err)
	for _, member := range set.Members {
		teststack.Eventually(t, "every member knows that the first order is committed", func() bool {
			find := bson.D{{Key: "find", Value: "order_heads"}, {Key: "readConcern", Value: bson.M{"level": "majority"}}}
			reply := command(t, member, c.DB().Name(), find)
			return !reply.Lookup("cursor", "firstBatch", "0").IsZero()
		})
	}

	old, err := set.Primary(ctx)
	apptest.Must(t, err)
	resumeSnapshots := teststack.HoldBackSnapshots(t, set, old)
	order, err := sdk.CreateOrder(ctx, plainOrder)
	apptest.Must(t, err)
	head, err := sdk.OrderDigest(ctx)
	apptest.Must(t, err)
	export, err := sdk.CreateExport(ctx, contract.ExportRequest{})
	apptest.Must(t, err)
	endpoint, err := sdk.CreateWebhookEndpoint(ctx, contract.WebhookEndpointRequest{URL: c.URL + "/healthz", Enabled: new(false)})
	apptest.Must(t, err)
	old.Kill()
	_, err = set.Primary(ctx)
	apptest.Must(t, err)

	reads := map[string]func(*client.Client) error{
		"the order": func(sdk *client.Client) error {
			_, err := sdk.GetOrder(ctx, order.ID)
			return err
		},
		"the feed": func(sdk *client.Client) error {
			_, err := sdk.ListChanges(ctx, client.FeedQuery{Cursor: head.FeedCursor})
			return err
		},
		"the endpoint": func(sdk *client.Client) error {
			_, err := sdk.GetWebhookEndpoint(ctx, endpoint.ID)
			return err
		},
		"the export": func(sdk *client.Client) error {
			_, err := sdk.GetExport(ctx, export.ID)
			return err
		},
	}
	var readers, firstAttempts sync.WaitGroup
	for name, read := range reads {
		firstAttempts.Add(1)
		attempted := sync.OnceFunc(firstAttempts.Done)
		reader, err := client.New(c.URL, c.Key, impatient, client.WithRetryObserver(func(client.Retry) { attempted() }))
		apptest.Must(t, err)
		readers.Go(func() {
			defer attempted()
			if err := read(reader); err != nil {
				t.Errorf("reading %s: %v", name, err)
			}
		})
	}
	// Each read is either answered or held back until its client tries again.
	firstAttempts.Wait()
	resumeSnapshots()
	_, err = sdk.CreateOrder(ctx, plainOrder)
	apptest.Must(t, err)
	readers.Wait()
}

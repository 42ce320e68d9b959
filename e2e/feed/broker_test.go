package feed_test

import (
	"fmt"
	"net"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// logBuffer is a log that may be read while it is written.
type logBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.text.Write(line)
}

func (l *logBuffer) await(t *testing.T, text string) {
	t.Helper()
	teststack.Eventually(t, "a log line with "+text, func() bool {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		return strings.Contains(l.text.String(), text)
	})
}

// deployOnNATS is a deployment on a NATS server with the configuration, and its servers' log.
func deployOnNATS(t *testing.T, configuration string) (*apptest.Deployment, *logBuffer) {
	t.Helper()
	options := &server.Options{}
	apptest.Must(t, options.ProcessConfigString(configuration))
	options.Host, options.Port, options.StoreDir, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, t.TempDir(), true
	broker, err := server.NewServer(options)
	apptest.Must(t, err)
	broker.Start()
	t.Cleanup(broker.Shutdown)
	teststack.Eventually(t, "NATS", func() bool { return broker.ReadyForConnections(time.Second) })
	d, log := apptest.DeployOn(t, teststack.MongoURI(t), broker.ClientURL(), teststack.Bucket(t)), &logBuffer{}
	d.Log = log
	return d, log
}

func TestASingleLeafNodeGetsItsStream(t *testing.T) {
	t.Parallel()
	hub, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	defer hub.Close()
	config := fmt.Sprintf(`server_name: leaf, jetstream {domain: leaf}, leafnodes {remotes: [{url: "nats://%s"}]}`, hub.Addr())
	d, _ := deployOnNATS(t, config)
	c := d.Serve("orders").Caller("shop")
	c.Create()
	viewNATS(t, d.Config.NATSURL).wantFeeds(0, c)
}

func TestASmallMaxPayloadIsNamedAndStopsOnlyTheTenantThatPassesIt(t *testing.T) {
	t.Parallel()
	d, log := deployOnNATS(t, `jetstream {}, max_payload: 256KB`)
	large := d.Serve("orders").Caller("large")
	log.await(t, "max_payload is 262144 bytes")
	large.Do(http.MethodPost, "/v1/orders", largeOrder).Want(http.StatusCreated)
	log.await(t, `tenant=large error="the NATS server's max_payload`)
	small := large.Caller("small")
	small.Seed(3)
	viewNATS(t, d.Config.NATSURL).wantFeeds(0, small)
}

func TestALimitOfNATSIsNamedAndItsSettingEndsTheFailure(t *testing.T) {
	t.Parallel()
	const account = `jetstream {}, no_auth_user: u, accounts {A {users: [{user: u, password: p}], jetstream {%s}}}`
	for name, configuration := range map[string]string{
		"a size is required": fmt.Sprintf(account, "max_bytes_required: true"),
		"a full account":     fmt.Sprintf(account, "max_file: 3MB"),
		"a full server":      `jetstream {max_file_store: 3MB}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d, log := deployOnNATS(t, configuration)
			c := d.Serve("orders").Caller("shop")
			const orders = 10
			for range orders {
				c.Do(http.MethodPost, "/v1/orders", largeOrder).Want(http.StatusCreated)
			}
			log.await(t, "set ORDERFEED_STREAM_MAX_BYTES")
			c.Stop()
			d.Config.Orders.StreamMaxBytes = 1 << 20
			d.Serve("orders")
			viewNATS(t, d.Config.NATSURL).await("the last event", func(state jetstream.StreamState) bool { return state.LastSeq == orders })
		})
	}
}

func TestAServerWithoutJetStreamIsNamed(t *testing.T) {
	t.Parallel()
	d, log := deployOnNATS(t, "server_name: plain")
	d.Serve("orders")
	log.await(t, "ORDERFEED_NATS_URL needs JetStream")
}

func TestNarrowedIntegersAreReadAndADamagedHeadStopsOnlyItsTenant(t *testing.T) {
	t.Parallel()
	d, log := deployOnNATS(t, `jetstream {}`)
	natsURL := d.Config.NATSURL
	d.NATS = &localstack.NATS{URL: natsURL}
	writer := serveCutOff(t, d)
	narrowed, damaged := writer.Caller("narrowed"), writer.Caller("damaged")
	id := narrowed.Seed(3)[0]
	damaged.Seed(3)
	before := rawFeed(narrowed)
	// mongoexport and mongoimport do this to small numbers.
	narrow := bson.M{"seq": bson.M{"$toInt": "$seq"}, "count": bson.M{"$toInt": "$count"}}
	_, err := d.DB().Collection("order_heads").UpdateMany(t.Context(), bson.M{}, []bson.M{{"$set": narrow}})
	apptest.Must(t, err)
	narrow["version"] = bson.M{"$toInt": "$version"}
	_, err = d.DB().Collection("orders").UpdateMany(t.Context(), bson.M{}, []bson.M{{"$set": narrow}})
	apptest.Must(t, err)
	_, err = d.DB().Collection("order_heads").UpdateByID(t.Context(), "damaged", bson.M{"$set": bson.M{"seq": "three"}})
	apptest.Must(t, err)

	writer.Stop()
	narrowed = narrowed.At(d.Serve("orders"))
	if !reflect.DeepEqual(rawFeed(narrowed), before) {
		t.Errorf("the feed changed to %s", rawFeed(narrowed))
	}
	stream := openStream(t, narrowed, contract.MediaNDJSON, "start=now")
	patch(narrowed, id, `{"note":"x"}`)
	stream.want(4, 4)
	viewNATS(t, natsURL).wantFeeds(0, narrowed)
	log.await(t, "tenant=damaged")
}

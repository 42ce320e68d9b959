package feed_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// natsCluster is three JetStream servers inside the test's process, by name.
type natsCluster struct {
	t       *testing.T
	url     string
	routes  string
	options map[string]*server.Options
	servers map[string]*server.Server
}

func startCluster(t *testing.T) *natsCluster {
	t.Helper()
	const loopback = "127.0.0.1"
	var held []net.Listener
	freePort := func() int {
		listener, err := net.Listen("tcp", loopback+":0")
		apptest.Must(t, err)
		held = append(held, listener)
		return listener.Addr().(*net.TCPAddr).Port
	}
	c := &natsCluster{t: t, options: map[string]*server.Options{}, servers: map[string]*server.Server{}}
	var urls, routes []string
	for _, name := range []string{"a", "b", "c"} {
		options := &server.Options{
			ServerName: name, Host: loopback, Port: freePort(), JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
			Cluster: server.ClusterOpts{Name: "test", Host: loopback, Port: freePort()},
		}
		c.options[name] = options
		urls = append(urls, fmt.Sprint("nats://", loopback, ":", options.Port))
		routes = append(routes, fmt.Sprint("nats://", loopback, ":", options.Cluster.Port))
	}
	c.url, c.routes = strings.Join(urls, ","), strings.Join(routes, ",")
	for _, listener := range held {
		listener.Close()
	}
	t.Cleanup(func() {
		for name := range c.servers {
			c.stop(name)
		}
	})
	for name := range c.options {
		c.start(name)
	}
	return c
}

func (c *natsCluster) start(name string) {
	options := c.options[name].Clone()
	options.Routes = server.RoutesFromStr(c.routes)
	started, err := server.NewServer(options)
	apptest.Must(c.t, err)
	started.Start()
	c.servers[name] = started
}

func (c *natsCluster) stop(name string) {
	c.servers[name].Shutdown()
	c.servers[name].WaitForShutdown()
	delete(c.servers, name)
}

// awaitCopies waits until each server's own copy of the stream has the number of messages.
func (c *natsCluster) awaitCopies(messages uint64) {
	c.t.Helper()
	for name, running := range c.servers {
		teststack.Eventually(c.t, fmt.Sprint(messages, " messages on server ", name), func() bool {
			report, err := running.Jsz(nil)
			return err == nil && report.Messages == messages
		})
	}
}

func TestEveryCopyOfAClusteredStreamStaysWholeThroughTheLossOfItsLeader(t *testing.T) {
	t.Parallel()
	d, cluster := apptest.NewDeployment(t), startCluster(t)
	d.Config.NATSURL = cluster.url
	c, view := d.Serve("orders").Caller("shop"), viewNATS(t, cluster.url)
	c.Create()
	info := view.awaitCount(1).CachedInfo()
	if info.Config.Replicas != 3 {
		t.Fatalf("the stream has %d replicas", info.Config.Replicas)
	}
	c.Seed(3000)
	cluster.stop(info.Cluster.Leader)
	c.Create()
	cluster.awaitCopies(3002)

	// With the log compacted, the returning server catches up from the stream itself, by other code than it follows with.
	for _, running := range cluster.servers {
		apptest.Must(t, running.JetStreamSnapshotStream(server.DEFAULT_GLOBAL_ACCOUNT, contract.StreamName))
	}
	cluster.start(info.Cluster.Leader)
	cluster.awaitCopies(3002)
	c.Create()
	cluster.awaitCopies(3003)
	view.wantFeeds(0, c)
}

package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	natsNodes = 3
	// natsRequestTimeout bounds one request, which gets no answer during an election.
	natsRequestTimeout = 2 * time.Second
)

// NATSCluster is three JetStream servers, each in a process of its own, with the accounts of a single one. The nodes
// do not tell clients of each other, so a client that is given proxies uses only those.
type NATSCluster struct {
	Nodes []*NATSNode
	// URL and SubscriberURL list every node.
	URL, SubscriberURL string
}

// NATSNode is one server of a cluster.
type NATSNode struct {
	child
	settings natsNodeSettings
}

type natsNodeSettings struct {
	natsSettings
	Name       string
	RoutePort  int
	RoutePorts []int
}

// serveNATSNode serves until a signal ends the process.
func serveNATSNode(s natsNodeSettings) error {
	opts, err := s.options()
	if err != nil {
		return err
	}
	opts.ServerName, opts.Logtime = s.Name, true
	opts.Cluster = server.ClusterOpts{
		Name: name, Host: loopback, Port: s.RoutePort, Username: name, Password: s.Password, NoAdvertise: true,
	}
	for _, port := range s.RoutePorts {
		route := &url.URL{Scheme: "nats-route", User: url.UserPassword(name, s.Password), Host: loopbackAddress(port)}
		opts.Routes = append(opts.Routes, route)
	}
	node, err := server.NewServer(opts)
	if err != nil {
		return err
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
	return nil
}

// StartNATSCluster returns once the nodes have chosen a leader.
func StartNATSCluster(ctx context.Context, cfg NATSConfig) (*NATSCluster, error) {
	c := &NATSCluster{}
	if err := c.start(ctx, cfg); err != nil {
		c.Kill()
		return nil, err
	}
	return c, nil
}

func (c *NATSCluster) start(ctx context.Context, cfg NATSConfig) error {
	settings := natsNodeSettings{natsSettings: natsSettings{Password: rand.Text(), SubscriberPassword: rand.Text()}}
	for len(settings.RoutePorts) < natsNodes {
		port, err := freePort()
		if err != nil {
			return err
		}
		if !slices.Contains(settings.RoutePorts, port) {
			settings.RoutePorts = append(settings.RoutePorts, port)
		}
	}
	var urls, subscriberURLs []string
	for i, port := range settings.RoutePorts {
		settings.Name, settings.RoutePort = fmt.Sprint("node-", i), port
		node := &NATSNode{settings: settings}
		if err := node.open(ctx, "NATS", filepath.Join(cfg.Dir, settings.Name), node.launch); err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, node)
		urls = append(urls, node.settings.url())
		subscriberURLs = append(subscriberURLs, node.settings.subscriberURL())
	}
	c.URL, c.SubscriberURL = strings.Join(urls, ","), strings.Join(subscriberURLs, ",")
	return c.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.AccountInfo(ctx)
		return err
	})
}

// Start brings a stopped node back at the same address. It may still have to catch up with the others.
func (n *NATSNode) Start(ctx context.Context) error { return n.start(ctx, n.launch) }

func (n *NATSNode) launch(ctx context.Context, log *os.File) error {
	n.settings.Port, n.settings.Dir = n.state.Port, n.path("data")
	cmd, err := selfCommand(natsNodeArgument, n.settings)
	if err != nil {
		return err
	}
	p, err := spawn(cmd, log)
	if err != nil {
		return err
	}
	err = p.await(ctx, n.address(), func(context.Context) error {
		conn, err := nats.Connect(n.settings.url())
		if err == nil {
			conn.Close()
		}
		return err
	})
	if err == nil {
		n.adopt(p)
	}
	return err
}

// StreamLeader waits until a node leads the stream and the others have caught up, and returns the leader's index.
func (c *NATSCluster) StreamLeader(ctx context.Context, streamName string) (leader int, err error) {
	err = c.retry(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, streamName)
		if err != nil {
			return err
		}
		cluster := stream.CachedInfo().Cluster
		leader = slices.IndexFunc(c.Nodes, func(n *NATSNode) bool { return n.settings.Name == cluster.Leader })
		if leader < 0 || slices.ContainsFunc(cluster.Replicas, func(peer *jetstream.PeerInfo) bool { return !peer.Current }) {
			return errors.New("the stream has no leader, or a node is behind")
		}
		return nil
	})
	return leader, err
}

// retry repeats try on a connection to the cluster until it succeeds.
func (c *NATSCluster) retry(ctx context.Context, try func(context.Context, jetstream.JetStream) error) error {
	conn, err := nats.Connect(c.URL, nats.RetryOnFailedConnect(true))
	if err != nil {
		return fmt.Errorf("connect to NATS: %w", err)
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return poll(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, natsRequestTimeout)
		defer cancel()
		return try(ctx, js)
	})
}

// Kill ends every node.
func (c *NATSCluster) Kill() {
	for _, node := range c.Nodes {
		node.Kill()
	}
}

// Wipe kills every node and starts it again without its streams and consumers, as after the loss of all disks.
func (c *NATSCluster) Wipe(ctx context.Context) error {
	c.Kill()
	for _, node := range c.Nodes {
		if err := os.RemoveAll(node.settings.Dir); err != nil {
			return err
		}
		if err := node.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

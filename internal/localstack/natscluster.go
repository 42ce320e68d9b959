package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	natsNodes = 3
	// natsAccount is the services' account in nats.conf.
	natsAccount = "ORDERFEED"
)

// NATSCluster is three JetStream servers inside this process, with the accounts of a single one.
type NATSCluster struct {
	Nodes []*NATS
	// URL and SubscriberURL list every node.
	URL, SubscriberURL string
}

// natsPeers is what a node knows of its cluster.
type natsPeers struct {
	password, subscriberPassword string
	routePorts                   []int
	self                         int
}

func (p *natsPeers) join(opts *server.Options) {
	opts.ServerName = fmt.Sprint("node-", p.self)
	opts.Cluster = server.ClusterOpts{Name: name, Host: loopback, Port: p.routePorts[p.self], Username: name, Password: p.password}
	for _, port := range p.routePorts {
		opts.Routes = append(opts.Routes, &url.URL{Scheme: "nats-route", User: url.UserPassword(name, p.password), Host: loopbackAddress(port)})
	}
}

// StartNATSCluster returns once the nodes have chosen a leader.
func StartNATSCluster(ctx context.Context, cfg NATSConfig) (*NATSCluster, error) {
	peers := natsPeers{password: rand.Text(), subscriberPassword: rand.Text()}
	for len(peers.routePorts) < natsNodes {
		port, err := freePort()
		if err != nil {
			return nil, err
		}
		if !slices.Contains(peers.routePorts, port) {
			peers.routePorts = append(peers.routePorts, port)
		}
	}
	c := &NATSCluster{}
	var urls, subscriberURLs []string
	for peers.self = range natsNodes {
		node, err := startNATS(ctx, filepath.Join(cfg.Dir, fmt.Sprint("node-", peers.self)), new(peers))
		if err != nil {
			return nil, errors.Join(err, c.Stop())
		}
		c.Nodes, urls, subscriberURLs = append(c.Nodes, node), append(urls, node.URL), append(subscriberURLs, node.SubscriberURL)
	}
	c.URL, c.SubscriberURL = strings.Join(urls, ","), strings.Join(subscriberURLs, ",")
	if _, err := c.find(ctx, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == natsNodes }); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// StreamLeader waits until a node leads the stream, and returns it.
func (c *NATSCluster) StreamLeader(ctx context.Context, stream string) (*NATS, error) {
	return c.find(ctx, func(s *server.Server) bool { return s.JetStreamIsStreamLeader(natsAccount, stream) })
}

func (c *NATSCluster) find(ctx context.Context, leads func(*server.Server) bool) (leader *NATS, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = poll(ctx, func(context.Context) error {
		for _, leader = range c.Nodes {
			leader.mu.Lock()
			running := leader.server
			leader.mu.Unlock()
			if running != nil && leads(running) {
				return nil
			}
		}
		return errors.New("NATS has no leader")
	})
	return leader, err
}

// Stop shuts every node down.
func (c *NATSCluster) Stop() (err error) {
	for _, node := range c.Nodes {
		err = errors.Join(err, node.Stop())
	}
	return err
}

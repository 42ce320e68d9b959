package localstack

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/logger"
	"github.com/nats-io/nats-server/v2/server"
)

//go:embed nats.conf
var natsAccounts string

// NATSConfig describes an embedded NATS server.
type NATSConfig struct {
	Dir string
}

// NATS is a JetStream server inside this process.
type NATS struct {
	folder
	// URL has every right.
	URL string
	// SubscriberURL may only read the stream ORDERS.
	SubscriberURL string

	// peers is set on a node of a cluster.
	peers *natsPeers

	mu     sync.Mutex
	server *server.Server
	log    *natsLog
}

// StartNATS returns once the server takes connections.
func StartNATS(ctx context.Context, cfg NATSConfig) (*NATS, error) {
	return startNATS(ctx, cfg.Dir, nil)
}

func startNATS(ctx context.Context, dir string, peers *natsPeers) (*NATS, error) {
	n := &NATS{peers: peers}
	if err := n.open(ctx, "NATS", dir, n.launch); err != nil {
		return nil, err
	}
	n.URL = fmt.Sprintf("nats://%s:%s@%s", name, n.state.Password, n.address())
	n.SubscriberURL = fmt.Sprintf("nats://subscriber:%s@%s", n.state.SecondPassword, n.address())
	return n, nil
}

// Start brings a stopped server back at the same address.
func (n *NATS) Start(ctx context.Context) error { return n.start(ctx, n.launch) }

func (n *NATS) launch(ctx context.Context, _ *os.File) error {
	opts := &server.Options{}
	if n.peers != nil {
		n.state.Password, n.state.SecondPassword = n.peers.password, n.peers.subscriberPassword
	}
	passwords := strings.NewReplacer("$SERVICE_PASSWORD", `"`+n.state.Password+`"`, "$SUBSCRIBER_PASSWORD", `"`+n.state.SecondPassword+`"`)
	if err := opts.ProcessConfigString(passwords.Replace(natsAccounts)); err != nil {
		return err
	}
	opts.Host, opts.Port, opts.NoSigs = loopback, n.state.Port, true
	opts.JetStream, opts.StoreDir = true, n.path("data")
	if n.peers != nil {
		n.peers.join(opts)
	}
	running, err := server.NewServer(opts)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	log := &natsLog{Logger: logger.NewFileLogger(n.LogPath(), true, false, false, false), fail: fail}
	running.SetLogger(log, false, false)
	n.mu.Lock()
	n.server, n.log = running, log
	n.mu.Unlock()

	running.Start()
	err = poll(ctx, func(context.Context) error {
		if !running.ReadyForConnections(time.Millisecond) {
			return errors.New("not yet listening")
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, n.Stop())
	}
	return nil
}

// Stop shuts the server down and waits for it. It does nothing to a stopped server.
func (n *NATS) Stop() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.server == nil {
		return nil
	}
	n.server.Shutdown()
	n.server.WaitForShutdown()
	n.server = nil
	return n.log.Close()
}

// Wipe stops the server and removes its streams and consumers, as the loss of its disk would.
func (n *NATS) Wipe() error {
	if err := n.Stop(); err != nil {
		return err
	}
	return os.RemoveAll(n.path("data"))
}

// natsLog turns a fatal error, on which the server's own logger would exit the process, into a failed start.
type natsLog struct {
	*logger.Logger
	fail context.CancelCauseFunc
}

func (l *natsLog) Fatalf(format string, v ...any) {
	l.Errorf(format, v...)
	l.fail(fmt.Errorf(format, v...))
}

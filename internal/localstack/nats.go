package localstack

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strconv"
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

// natsSettings are what a single server and a node of a cluster have in common.
type natsSettings struct {
	Dir                          string
	Port                         int
	Password, SubscriberPassword string
}

func (s natsSettings) options() (*server.Options, error) {
	passwords := strings.NewReplacer(
		"$SERVICE_PASSWORD", strconv.Quote(s.Password),
		"$SUBSCRIBER_PASSWORD", strconv.Quote(s.SubscriberPassword),
	)
	opts := &server.Options{}
	if err := opts.ProcessConfigString(passwords.Replace(natsAccounts)); err != nil {
		return nil, fmt.Errorf("read the NATS accounts: %w", err)
	}
	opts.Host, opts.Port = loopback, s.Port
	opts.JetStream, opts.StoreDir = true, s.Dir
	return opts, nil
}

func (s natsSettings) url() string {
	return fmt.Sprintf("nats://%s:%s@%s", name, s.Password, loopbackAddress(s.Port))
}

func (s natsSettings) subscriberURL() string {
	return fmt.Sprintf("nats://subscriber:%s@%s", s.SubscriberPassword, loopbackAddress(s.Port))
}

// NATS is a JetStream server inside this process.
type NATS struct {
	folder
	// URL has every right.
	URL string
	// SubscriberURL may only read the stream ORDERS.
	SubscriberURL string

	mu     sync.Mutex
	server *server.Server
	log    *natsLog
}

// StartNATS returns once the server takes connections.
func StartNATS(ctx context.Context, cfg NATSConfig) (*NATS, error) {
	n := &NATS{}
	if err := n.open(ctx, "NATS", cfg.Dir, n.launch); err != nil {
		return nil, err
	}
	n.URL, n.SubscriberURL = n.settings().url(), n.settings().subscriberURL()
	return n, nil
}

func (n *NATS) settings() natsSettings {
	return natsSettings{Dir: n.path("data"), Port: n.state.Port, Password: n.state.Password, SubscriberPassword: n.state.SecondPassword}
}

// Start brings a stopped server back at the same address.
func (n *NATS) Start(ctx context.Context) error { return n.start(ctx, n.launch) }

func (n *NATS) launch(ctx context.Context, _ *os.File) error {
	opts, err := n.settings().options()
	if err != nil {
		return err
	}
	opts.NoSigs = true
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

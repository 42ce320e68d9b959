package teststack

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// Proxy stands between a service and a store, and can make their connections go silent. A silent connection stays open
// and drops every byte, and neither side learns that the other has closed it.
type Proxy struct {
	// Proxy has toxiproxy's own faults in Toxics, and the address in Listen.
	*toxiproxy.Proxy
	// URL is the store's URL with the proxy's address.
	URL string

	// Each connection belongs to the generation in which it was opened. Only the newest generation carries data.
	generation  atomic.Int64
	partitioned atomic.Bool
	dropped     atomic.Int64
	stopped     chan struct{}
	// held is locked from Hold to Release.
	held sync.RWMutex
}

// NewProxy starts a proxy to the one server that a MongoDB, NATS or S3 URL names. It stops when the test ends.
func NewProxy(t testing.TB, storeURL string) *Proxy {
	t.Helper()
	link, err := url.Parse(storeURL)
	check(t, err)
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{Proxy: toxiproxy.NewProxy(server, link.Scheme, "127.0.0.1:0", link.Host), stopped: make(chan struct{})}
	for _, direction := range []string{"upstream", "downstream"} {
		added, err := p.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type":"silence","stream":%q}`, direction)))
		check(t, err)
		added.Toxic.(*silence).proxy = p
	}
	check(t, p.Start())
	t.Cleanup(func() {
		close(p.stopped)
		p.Stop()
	})

	link.Host = p.Listen
	if link.Scheme == "mongodb" {
		// Otherwise the driver learns the server's own address and goes around the proxy.
		query := link.Query()
		query.Set("directConnection", "true")
		link.RawQuery = query.Encode()
	}
	p.URL = link.String()
	return p
}

// Silence makes the open connections silent for good. New connections work.
func (p *Proxy) Silence() { p.generation.Add(1) }

// Partition makes open and new connections silent, until Heal.
func (p *Proxy) Partition() { p.partitioned.Store(true) }

// Heal ends a partition. New connections work again, and the older ones stay silent.
func (p *Proxy) Heal() {
	p.Silence()
	p.partitioned.Store(false)
}

// Hold delays all data until Release, as a partition does that is short enough for TCP to recover from.
func (p *Proxy) Hold() { p.held.Lock() }

// Release undoes Hold.
func (p *Proxy) Release() { p.held.Unlock() }

// Dropped is how many bytes silent connections have lost. A test can wait for it to grow, to know that a fault has hit.
func (p *Proxy) Dropped() int64 { return p.dropped.Load() }

// silence is the toxic behind Proxy. Toxiproxy's own "timeout" cannot spare new connections.
type silence struct{ proxy *Proxy }

func init() { toxics.Register("silence", new(silence)) }

// NewState is called once for each direction of a connection.
func (s *silence) NewState() any { return s.proxy.generation.Load() }

// Pipe passes on or drops the data of one direction of a connection.
func (s *silence) Pipe(stub *toxics.ToxicStub) {
	silent := func() bool { return s.proxy.partitioned.Load() || stub.State.(int64) != s.proxy.generation.Load() }
	input := stub.Input
	var stopped <-chan struct{}
	for {
		select {
		case <-stub.Interrupt:
			return
		case <-stopped:
			stub.Close()
			return
		case chunk := <-input:
			s.proxy.held.RLock()
			s.proxy.held.RUnlock() //nolint:staticcheck // The lock only waits for Release.
			switch {
			case chunk == nil && silent():
				// The other side stays open until the proxy stops.
				input, stopped = nil, s.proxy.stopped
			case chunk == nil:
				stub.Close()
				return
			case silent():
				s.proxy.dropped.Add(int64(len(chunk.Data)))
			default:
				stub.Output <- chunk
			}
		}
	}
}

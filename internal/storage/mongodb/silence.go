package mongodb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// A connection can go silent without being closed, as when a proxy or a firewall forgets it. The driver would wait on
// it for as long as the caller's context allows. Three rules end that wait:
//
//   - When a server's heartbeat times out, all connections to that server are closed. This takes a few seconds.
//   - A call that moves no byte for silenceLimit fails. This covers silence that spares the heartbeat's connection.
//   - The pool drops connections that were idle for maxIdleTime. So by the time one request has timed out on a silent
//     connection, the other silent ones have left the pool.
//
// The first two look like a broken connection to the driver. It then empties its pool, and repeats the call if that is
// safe. The driver's own timeout option does neither, and it would also cut off a long cursor that is making progress.
const (
	heartbeatInterval = 2 * time.Second
	// connectTimeout is also how late a heartbeat may be.
	connectTimeout = 5 * time.Second
	// silenceLimit is longer than a request may take, so that a slow query of a request does not empty the pool.
	silenceLimit = 20 * time.Second
	maxIdleTime  = 15 * time.Second
	// longCallTimeout is the deadline of a LongCall. A connection sees only deadlines, and knows such a call by a
	// deadline that is more than half of this away.
	longCallTimeout = 14 * 24 * time.Hour
)

// These must not be timeouts in the sense of net.Error, or the driver would keep its pool.
var (
	errSilent      = fmt.Errorf("MongoDB was silent for %s", silenceLimit)
	errNoHeartbeat = errors.New("the connection was closed because MongoDB's heartbeat timed out")
)

// LongCall returns a context for commands on which MongoDB may work for long without an answer, such as an index build.
// They fail only if the server's heartbeat stops. It has no effect if ctx has an earlier deadline.
func LongCall(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, longCallTimeout)
}

// AllowSlow runs a call that is safe to repeat and usually answers at once, but may have to pass over much data. A silent
// connection is noticed as soon as for any other call. If silence is what ends the read, it is run again as a LongCall,
// which in a background job the limit on stalls bounds.
func AllowSlow[Result any](ctx context.Context, read func(context.Context) (Result, error)) (Result, error) {
	result, err := read(ctx)
	if !errors.Is(err, errSilent) {
		return result, err
	}
	background.Alive(ctx)
	long, cancel := LongCall(ctx)
	defer cancel()
	return read(long)
}

// dialer makes one client's connections and keeps track of the open ones.
type dialer struct {
	// open holds each *connection as a key.
	open sync.Map
}

// DialContext implements options.ContextDialer.
func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return d.track(socket, address), nil
}

func (d *dialer) track(socket net.Conn, address string) *connection {
	c := &connection{Conn: socket, dialer: d, address: address}
	d.open.Store(c, nil)
	return c
}

// heartbeatFailed closes a server's connections if its heartbeat timed out. The driver would only open a new connection
// for the heartbeat, and keep all the others if that one works.
func (d *dialer) heartbeatFailed(failed *event.ServerHeartbeatFailedEvent) {
	if !mongo.IsTimeout(failed.Failure) {
		return
	}
	// The id has the form "host:port[-7]".
	address, _, _ := strings.Cut(failed.ConnectionID, "[-")
	for key := range d.open.Range {
		if c := key.(*connection); c.address == address {
			c.lostHeartbeat.Store(true)
			_ = c.Close()
		}
	}
}

// connection is a socket on which no read or write waits longer than silenceLimit.
type connection struct {
	net.Conn
	dialer        *dialer
	address       string
	lostHeartbeat atomic.Bool
	// The deadlines that the driver asked for. It sets one before each read or write, from the same goroutine.
	readDeadline, writeDeadline time.Time
}

func (c *connection) SetDeadline(deadline time.Time) error {
	c.readDeadline, c.writeDeadline = deadline, deadline
	return nil
}

func (c *connection) SetReadDeadline(deadline time.Time) error {
	c.readDeadline = deadline
	return nil
}

func (c *connection) SetWriteDeadline(deadline time.Time) error {
	c.writeDeadline = deadline
	return nil
}

func (c *connection) Read(buffer []byte) (int, error) {
	deadline, shortened := limitSilence(c.readDeadline)
	if err := c.Conn.SetReadDeadline(deadline); err != nil {
		return 0, c.explain(err, false)
	}
	count, err := c.Conn.Read(buffer)
	return count, c.explain(err, shortened)
}

func (c *connection) Write(data []byte) (int, error) {
	written := 0
	for {
		deadline, shortened := limitSilence(c.writeDeadline)
		if err := c.Conn.SetWriteDeadline(deadline); err != nil {
			return written, c.explain(err, false)
		}
		count, err := c.Conn.Write(data[written:])
		written += count
		// A large write on a slow network goes on for as long as it moves.
		if count == 0 || !shortened || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, c.explain(err, shortened)
		}
	}
}

func (c *connection) Close() error {
	if _, open := c.dialer.open.LoadAndDelete(c); !open {
		return nil
	}
	return c.Conn.Close()
}

// limitSilence returns the deadline for one read or write, and whether it is earlier than the one asked for.
func limitSilence(asked time.Time) (deadline time.Time, shortened bool) {
	now := time.Now()
	left := asked.Sub(now)
	if asked.IsZero() || left > silenceLimit && left < longCallTimeout/2 {
		return now.Add(silenceLimit), true
	}
	return asked, false
}

// explain replaces an error that this file caused by one that says why.
func (c *connection) explain(err error, shortened bool) error {
	switch {
	case err == nil:
		return nil
	case c.lostHeartbeat.Load():
		return errNoHeartbeat
	case shortened && errors.Is(err, os.ErrDeadlineExceeded):
		return errSilent
	}
	return err
}

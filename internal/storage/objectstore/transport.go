package objectstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"
)

// stallTimeout is how long a connection may move no byte, in either direction. A limit on the whole request would end
// large uploads over slow links.
const stallTimeout = 15 * time.Second

// transportOptions returns what both drivers change in their own HTTP transport.
func transportOptions(caFile string, stallTimeout time.Duration) (func(*http.Transport), error) {
	roots, err := readAuthorities(caFile)
	if err != nil {
		return nil, fmt.Errorf("ORDERFEED_S3_CA_FILE: %w", err)
	}
	return func(t *http.Transport) {
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{Timeout: stallTimeout}).DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			watched := &watchedConn{Conn: conn, timeout: stallTimeout}
			watched.extendDeadline()
			return watched, nil
		}
		// Idle connections that went silent with a stalled one are closed by the time of its retry.
		t.IdleConnTimeout = stallTimeout * 2 / 3
		// With HTTP/2, the bytes of new requests would hide that a shared connection is dead.
		t.Protocols = new(http.Protocols)
		t.Protocols.SetHTTP1(true)
		if roots != nil {
			t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
		}
		// The AWS client clones its transport, and cloning has already offered HTTP/2 here.
		if t.TLSClientConfig != nil {
			t.TLSClientConfig.NextProtos = nil
		}
	}, nil
}

// readAuthorities returns nil, which stands for the system's authorities, if there is no file.
func readAuthorities(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}

// watchedConn fails its reads and writes once neither has made progress for the timeout. They share one deadline,
// because the read of the response waits during the whole upload.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil {
		c.extendDeadline()
	}
	return n, err
}

func (c *watchedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if err == nil {
		c.extendDeadline()
	}
	return n, err
}

func (c *watchedConn) extendDeadline() {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // It fails only on a closed connection.
}

package addressguard

import (
	"net"
	"net/http"
	"net/netip"
	"syscall"
)

// Transport is an http.RoundTripper that connects only where its Guard permits. A refused request fails with an error
// that wraps a Refusal.
type Transport struct{ secure, plain *http.Transport }

// Transport makes a Transport with the settings of dialer and pool. It uses no proxy, as it could not judge the address
// behind one.
func (g *Guard) Transport(dialer net.Dialer, pool *http.Transport) *Transport {
	guarded := func(scheme string) *http.Transport {
		transport, dialer := pool.Clone(), dialer
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			target, err := netip.ParseAddrPort(address)
			if err != nil {
				return ErrNotPublic
			}
			return g.CheckAddress(scheme, target.Addr())
		}
		transport.Proxy, transport.DialContext = nil, dialer.DialContext
		return transport
	}
	return &Transport{secure: guarded("https"), plain: guarded("http")}
}

// RoundTrip sends one request.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme == "https" {
		return t.secure.RoundTrip(request)
	}
	return t.plain.RoundTrip(request)
}

// CloseIdleConnections closes the connections that are kept alive.
func (t *Transport) CloseIdleConnections() {
	t.secure.CloseIdleConnections()
	t.plain.CloseIdleConnections()
}

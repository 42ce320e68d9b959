package addressguard_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
)

// counting starts a loopback server, and counts the connections made to it.
func counting(t *testing.T, start func(*httptest.Server)) (*httptest.Server, *atomic.Int64) {
	server, connections := httptest.NewUnstartedServer(http.NotFoundHandler()), new(atomic.Int64)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	start(server)
	t.Cleanup(server.Close)
	return server, connections
}

func get(transport http.RoundTripper, url string) error {
	response, err := (&http.Client{Transport: transport}).Get(url)
	if err == nil {
		response.Body.Close()
	}
	return err
}

func TestNoConnectionIsMadeOutsideTheAllowedRanges(t *testing.T) {
	for _, start := range []func(*httptest.Server){(*httptest.Server).Start, (*httptest.Server).StartTLS} {
		server, connections := counting(t, start)
		pool := server.Client().Transport.(*http.Transport)
		err := get(allowing("10.0.0.0/8").Transport(net.Dialer{}, pool), server.URL)
		if !errors.Is(err, addressguard.ErrNotPublic) {
			t.Errorf("%s: got %v", server.URL, err)
		}
		err = get(allowing("127.0.0.0/8", "::1/128").Transport(net.Dialer{}, pool), server.URL)
		if err != nil || connections.Load() != 1 {
			t.Errorf("%s when allowed: got %v, and %d connections in all", server.URL, err, connections.Load())
		}
	}
}

func TestAProxyIsNotUsed(t *testing.T) {
	proxy, proxied := counting(t, (*httptest.Server).Start)
	server, direct := counting(t, (*httptest.Server).Start)
	pool := &http.Transport{Proxy: func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL) }}
	err := get(allowing("127.0.0.0/8").Transport(net.Dialer{}, pool), server.URL)
	if err != nil || proxied.Load() != 0 || direct.Load() != 1 {
		t.Errorf("got %v, %d proxied and %d direct connections", err, proxied.Load(), direct.Load())
	}
}

// loopbackResolver asks only a DNS server of its own, which answers every name with 127.0.0.last.
func loopbackResolver(t *testing.T, last *atomic.Int32) *net.Resolver {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := socket.ReadFrom(packet)
			var message dnsmessage.Message
			if err != nil || message.Unpack(packet[:size]) != nil {
				return
			}
			message.Response, message.Authoritative = true, true
			if question := message.Questions[0]; question.Type == dnsmessage.TypeA {
				message.Answers = []dnsmessage.Resource{{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class},
					Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, byte(last.Load())}},
				}}
			}
			reply, _ := message.Pack()
			_, _ = socket.WriteTo(reply, from)
		}
	}()
	return &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", socket.LocalAddr().String())
	}}
}

func TestANameThatChangesItsAnswerIsJudgedAtEachConnection(t *testing.T) {
	server, connections := counting(t, (*httptest.Server).Start)
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	var last atomic.Int32
	transport := allowing("127.0.0.1/32").Transport(net.Dialer{Resolver: loopbackResolver(t, &last)},
		&http.Transport{DisableKeepAlives: true})

	last.Store(1)
	if err := get(transport, "http://receiver.test.:"+port); err != nil || connections.Load() != 1 {
		t.Fatalf("got %v and %d connections", err, connections.Load())
	}
	last.Store(2)
	if err := get(transport, "http://receiver.test.:"+port); !errors.Is(err, addressguard.ErrNotPublic) {
		t.Errorf("after the change: got %v", err)
	}
}

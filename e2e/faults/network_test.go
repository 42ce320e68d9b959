package faults

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2/toxics"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

var loopbackAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

// link is the network between both processes of a service and a store: a proxy for each of the store's servers.
type link struct {
	service, store string
	proxies        []*teststack.Proxy
	// redirect makes settings name the proxies.
	redirect func(*app.Stores)
}

// startLinks makes a link for each store that each service uses.
func startLinks(t *testing.T, stores app.Stores) []*link {
	t.Helper()
	start := func(service, store string, setting func(*app.Stores) *string) *link {
		l := &link{service: service, store: store}
		proxyOf := map[string]string{}
		redirected := loopbackAddress.ReplaceAllStringFunc(*setting(&stores), func(address string) string {
			proxy := teststack.NewProxy(t, "tcp://"+address)
			l.proxies, proxyOf[address] = append(l.proxies, proxy), proxy.Listen
			return proxy.Listen
		})
		l.redirect = func(s *app.Stores) { *setting(s) = redirected }
		if store == "MongoDB" {
			l.renameMembers(t, proxyOf)
		}
		return l
	}
	links := []*link{
		start("orders", "NATS", func(s *app.Stores) *string { return &s.NATSURL }),
		start("export", "S3", func(s *app.Stores) *string { return &s.S3.Endpoint }),
	}
	for _, service := range services {
		links = append(links, start(service, "MongoDB", func(s *app.Stores) *string { return &s.MongoURI }))
	}
	return links
}

// renameMembers keeps MongoDB's driver on the proxies. It connects to the addresses that the members give in their
// answers, whatever its settings say.
func (l *link) renameMembers(t *testing.T, proxyOf map[string]string) {
	t.Helper()
	for member, proxy := range proxyOf {
		if len(member) != len(proxy) {
			t.Fatalf("%s cannot replace %s in a message, as its length differs", proxy, member)
		}
	}
	for _, proxy := range l.proxies {
		added, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"rename","stream":"downstream"}`))
		apptest.Must(t, err)
		added.Toxic.(*rename).names = proxyOf
	}
}

// rename is a toxic that replaces addresses. An answer that lists members is small, and so comes in one chunk.
type rename struct{ names map[string]string }

func init() { toxics.Register("rename", new(rename)) }

func (r *rename) Pipe(stub *toxics.ToxicStub) {
	for {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			for old, name := range r.names {
				if bytes.Contains(chunk.Data, []byte(old)) {
					chunk.Data = bytes.ReplaceAll(chunk.Data, []byte(old), []byte(name))
				}
			}
			stub.Output <- chunk
		}
	}
}

func (l *link) each(change func(*teststack.Proxy)) {
	for _, proxy := range l.proxies {
		change(proxy)
	}
}

func (l *link) dropped() (bytes int64) {
	l.each(func(proxy *teststack.Proxy) { bytes += proxy.Dropped() })
	return bytes
}

// hit repeats a change until data has been lost, as there may be no open connection at first. That also proves that
// the service uses the proxies.
func (l *link) hit(change func(*teststack.Proxy)) error {
	before := l.dropped()
	lost := await(time.Now().Add(recoveryBound), func() bool {
		l.each(change)
		return l.dropped() > before
	})
	if !lost {
		return errors.New("no data was lost")
	}
	return nil
}

func networkFaults(links []*link) (kinds []fault) {
	for _, l := range links {
		between, target := " between "+l.service+" and "+l.store, new(sync.Mutex)
		kinds = append(kinds,
			fault{"delay" + between, outage, target, func(_ context.Context, _ *rand.Rand, wait func()) error {
				l.each((*teststack.Proxy).Hold)
				wait()
				l.each((*teststack.Proxy).Release)
				return nil
			}},
			fault{"partition" + between, silence, target, func(_ context.Context, _ *rand.Rand, wait func()) error {
				defer l.each((*teststack.Proxy).Heal)
				err := l.hit((*teststack.Proxy).Partition)
				wait()
				return err
			}},
			fault{"silence" + between, silence, target, func(context.Context, *rand.Rand, func()) error {
				return l.hit((*teststack.Proxy).Silence)
			}},
		)
	}
	return kinds
}

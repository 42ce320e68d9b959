package app_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
)

func TestThePublicURLIsGivenOrIsTheLoopbackAddress(t *testing.T) {
	const refused = "refused"
	for _, test := range []struct{ service, listen, given, want string }{
		{app.All, "127.0.0.1:8080", "", "http://127.0.0.1:8080"},
		{"export", "[::1]:8080", "", "http://[::1]:8080"},
		{app.All, "127.0.0.1:8080", "https://shop.test/api/", "https://shop.test/api"},
		{app.All, "[::]:8080", "https://shop.test", "https://shop.test"},
		{"orders", "[::]:8080", "", ""},
		{app.All, "[::]:8080", "", refused},
		{"export", "0.0.0.0:8080", "", refused},
		{"notify", "192.0.2.1:8080", "", refused},
	} {
		settings := app.Settings{PublicURL: test.given}
		err := settings.ResolvePublicURL(test.service, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(test.listen)))
		got := settings.PublicURL
		if err != nil && strings.Contains(err.Error(), "ORDERFEED_PUBLIC_URL") {
			got = refused
		}
		if got != test.want {
			t.Errorf("%+v: got %q and %v", test, got, err)
		}
	}
}

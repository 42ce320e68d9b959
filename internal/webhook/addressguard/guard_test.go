package addressguard_test

import (
	"errors"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/internal/webhook/addressguard"
)

// The tests in this file only judge text. None resolves or dials anything.

func allowing(ranges ...string) *addressguard.Guard {
	var prefixes []netip.Prefix
	for _, text := range ranges {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return addressguard.New(prefixes)
}

func TestOnlyPublicAddressesPassAndOnlyOverHTTPS(t *testing.T) {
	guard := allowing()
	for text := range strings.FieldsSeq(`0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1
		172.31.255.255 192.0.0.8 192.0.2.1 192.168.1.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 100::1 2001::1 2001:db8::1 2001:db8::1%eth0
		2002:7f00:1:: 3fff::1 fc00::1 fd12::1 fe80::1%eth0 fec0::1 ff02::1`) {
		if err := guard.CheckAddress("https", netip.MustParseAddr(text)); !errors.Is(err, addressguard.ErrNotPublic) {
			t.Errorf("%s: got %v", text, err)
		}
	}
	for text := range strings.FieldsSeq("11.0.0.1 100.128.0.1 172.32.0.1 223.255.255.1 2001:200::1 2a00::1") {
		address := netip.MustParseAddr(text)
		secure, plain := guard.CheckAddress("https", address), guard.CheckAddress("http", address)
		if secure != nil || !errors.Is(plain, addressguard.ErrPlainHTTP) {
			t.Errorf("%s: got %v over https and %v over http", text, secure, plain)
		}
	}
}

func TestAnIPv4AddressIsJudgedAlikeInEveryForm(t *testing.T) {
	strict, lenient := allowing(), allowing("10.0.0.0/8", "::ffff:127.0.0.0/104")
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{10, 100, 127, 172, 192})).Draw(t, "first")
		address := netip.AddrFrom4([4]byte(append([]byte{first}, rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "rest")...)))
		mapped, translated := netip.AddrFrom16(address.As16()), netip.MustParseAddr("64:ff9b::"+address.String())
		for _, form := range []netip.Addr{mapped, translated} {
			if got, want := strict.CheckAddress("https", form), strict.CheckAddress("https", address); !errors.Is(got, want) {
				t.Fatalf("%s: got %v, but %v for %s", form, got, want, address)
			}
		}
		for _, form := range []netip.Addr{address, mapped} {
			if err := lenient.CheckAddress("http", form); (err == nil) != (first == 10 || first == 127) {
				t.Fatalf("%s over http: got %v", form, err)
			}
		}
	})
}

func TestAURLThatCanBeSeenToFailIsRefusedWithItsReason(t *testing.T) {
	for reason, urls := range map[string][]string{
		"absolute": {"", "hooks.example", "/hooks", "ftp://hooks.example", "https://", "https://:443",
			"https://hooks.example/\n"},
		"spaces":  {"https://hooks.example/a b"},
		"at most": {"https://hooks.example/" + strings.Repeat("a", addressguard.MaxURLLength)},
		"port":    {"https://hooks.example:0", "https://hooks.example:65536"},
		"usual": {"https://2130706433", "https://127.1", "https://0x7f.0.0.1", "https://0177.0.0.1",
			"https://127.0.0.1.", "https://a..example"},
		"use https": {"http://hooks.example"},
		"public": {
			"https://127.0.0.1", "https://[::1]", "https://[::ffff:7f00:1]", "https://[fe80::1%25eth0]", "https://hooks.example@10.0.0.1",
			"https://LOCALHOST.", "https://app.localhost", "https://db.internal", "https://mongo:27017",
		},
	} {
		for _, url := range urls {
			if err := allowing().CheckURL(url); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%q: got %v, want %q", url, err, reason)
			}
		}
	}
}

func TestAURLThatMayWorkIsAccepted(t *testing.T) {
	for guard, urls := range map[*addressguard.Guard][]string{
		allowing(): {"https://hooks.example", "HTTPS://Hooks.Example.:8443/a?b=c#d",
			"https://user:pass@hooks.example", "https://bücher.example"},
		allowing("127.0.0.0/8"): {"http://127.0.0.1:9000", "http://localhost:9000"},
		allowing("10.0.0.0/8"):  {"http://10.1.2.3", "http://receiver:8080", "https://receiver.internal"},
	} {
		for _, url := range urls {
			if err := guard.CheckURL(url); err != nil {
				t.Errorf("%q %v", url, err)
			}
		}
	}
}

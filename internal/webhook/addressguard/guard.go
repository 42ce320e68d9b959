// Package addressguard keeps requests to URLs that tenants choose out of the operator's network. Such a request goes
// over https to a public address, or over https or http to a range that the operator allows. The verdict that counts is
// on the address of each socket, after the name is resolved; CheckURL only tells early what can be told from the text.
package addressguard

import (
	"net/netip"
	"slices"
)

// Refusal is why an address may not be dialled. Its text names no address, so a tenant may see it.
type Refusal string

// The refusals.
const (
	ErrNotPublic Refusal = "must point to a public address"
	ErrPlainHTTP Refusal = "must use https"
)

func (r Refusal) Error() string { return string(r) }

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special holds the rest of IANA's special-purpose ranges, beyond what netip.Addr has a test for.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, and many clusters
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent, at an address that looks public
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4, which tunnels to any IPv4 address
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// Guard judges addresses.
type Guard struct{ allowed []netip.Prefix }

// New makes a Guard that also admits the allowed ranges.
func New(allowed []netip.Prefix) *Guard {
	guard := &Guard{}
	for _, prefix := range allowed {
		if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
		}
		guard.allowed = append(guard.allowed, prefix)
	}
	return guard
}

// CheckAddress returns the Refusal, if any, of a request with the scheme to the address.
func (g *Guard) CheckAddress(scheme string, address netip.Addr) error {
	// A prefix contains neither an IPv4-mapped address nor one with a zone.
	address = address.Unmap().WithZone("")
	switch {
	case within(g.allowed, address):
		return nil
	case !public(address):
		return ErrNotPublic
	case scheme != "https":
		return ErrPlainHTTP
	}
	return nil
}

func public(address netip.Addr) bool {
	// In an IPv6-only network every IPv4 host has such an address.
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !within(special, address) &&
		(address.Is4() || globalIPv6.Contains(address))
}

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

package addressguard

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
)

// MaxURLLength is the most bytes in a URL.
const MaxURLLength = 2048

var (
	hostName = regexp.MustCompile(`^([\pL\pM\pN_-]{1,63}\.)*[\pL\pM\pN_-]{1,63}$`)
	// Some resolvers read 2130706433, 127.1 and 0x7f.1 as addresses. No top-level domain is a number.
	endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
)

// CheckURL refuses a URL that can be seen to fail without using the network. The error's text completes a sentence
// that starts with the name of the field.
func (g *Guard) CheckURL(raw string) error {
	if len(raw) > MaxURLLength {
		return fmt.Errorf("must have at most %d characters", MaxURLLength)
	}
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return errors.New("must be an absolute https URL, such as https://example.com/webhooks")
	}
	if strings.Contains(raw, " ") {
		return errors.New("must not contain spaces; write one as %20")
	}
	if strings.Contains(raw, secreturl.Mask) {
		return fmt.Errorf("has %s, which stands for a hidden part; give the whole URL, with a real * as %%2A", secreturl.Mask)
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return errors.New("must have a port from 1 to 65535")
	}
	if address, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return g.CheckAddress(parsed.Scheme, address)
	}
	return g.checkName(parsed.Scheme, strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."))
}

func (g *Guard) checkName(scheme, name string) error {
	switch {
	case !hostName.MatchString(name) || endsInNumber.MatchString(name):
		return errors.New("must have a host name, or an IP address in its usual form")
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		if g.CheckAddress(scheme, netip.IPv6Loopback()) == nil {
			return nil
		}
		return g.CheckAddress(scheme, netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	case len(g.allowed) > 0:
		// Any name may turn out to be in an allowed range.
		return nil
	case strings.HasSuffix(name, ".internal") || strings.HasSuffix(name, ".local") || !strings.Contains(name, "."):
		return ErrNotPublic
	case scheme != "https":
		return ErrPlainHTTP
	}
	return nil
}

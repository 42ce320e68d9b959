package app

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
)

// ResolvePublicURL sets PublicURL for a service that listens on the address. Call it before New.
//
// Links never take their host from a request. A caller chooses its own headers, and webhooks tell receivers to send
// their API key to the link.
func (s *Settings) ResolvePublicURL(service string, address net.Addr) error {
	s.PublicURL = strings.TrimRight(s.PublicURL, "/")
	if s.PublicURL != "" || service == "orders" {
		return nil
	}
	if tcp, ok := address.(*net.TCPAddr); !ok || !tcp.IP.IsLoopback() {
		return fmt.Errorf("ORDERFEED_PUBLIC_URL is not set, and the server listens beyond loopback, on %s; "+
			"set it to where callers reach the API, such as https://orders.example.com", address)
	}
	s.PublicURL = "http://" + address.String()
	return nil
}

func (s *Settings) checkPublicURL() error {
	if s.PublicURL == "" {
		return nil
	}
	public, err := url.Parse(s.PublicURL)
	if err != nil || public.Host == "" || public.Scheme != "http" && public.Scheme != "https" {
		return errors.New("ORDERFEED_PUBLIC_URL must be an http or https URL")
	}
	if public.User != nil || strings.ContainsAny(s.PublicURL, "?#") {
		return errors.New("ORDERFEED_PUBLIC_URL must have no user, query or fragment")
	}
	return nil
}

// Package secreturl stores and shows the URLs of webhook receivers. A password or token can be in a URL's user, path or
// query. So the whole URL is sealed, and what is stored in clear or shown has those parts hidden.
package secreturl

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/orderfeed/orderfeed/internal/storage/keyring"
)

// Format is the database format since which URLs are sealed. Each record that can hold one states it.
const Format = 2

// Mask stands for each hidden part of a URL.
const Mask = "***"

// shortestToken is shorter than the tokens that services put into the paths of their webhook URLs.
const shortestToken = 16

// Hide replaces by Mask a URL's user and password, its query, its fragment, and each segment of its path that looks like a
// token. The rest of the path stays, as users tell their endpoints apart by it. Hiding it again changes nothing.
func Hide(raw string) string {
	if raw == "" {
		return ""
	}
	parsed, err := url.Parse(raw)
	if err != nil || parsed.Host == "" {
		return Mask
	}
	shown := parsed.Scheme + "://"
	if parsed.User != nil {
		shown += Mask + "@"
	}
	shown += strings.ReplaceAll(parsed.Host, "%", "%25") // An IPv6 zone follows a percent sign.
	segments := strings.Split(parsed.EscapedPath(), "/")
	for i, segment := range segments {
		if looksLikeToken(segment) {
			segments[i] = Mask
		}
	}
	shown += strings.Join(segments, "/")
	if parsed.RawQuery != "" {
		shown += "?" + Mask
	}
	if parsed.Fragment != "" {
		shown += "#" + Mask
	}
	return shown
}

func looksLikeToken(segment string) bool {
	unusualInWords := func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) }
	isWords := strings.ContainsAny(segment, "-_.") && !strings.ContainsFunc(segment, unusualInWords)
	return len(segment) >= shortestToken && !isWords
}

// Seal returns the two forms in which a URL is stored. owner is the id of the record that the URL belongs to.
func Seal(keys *keyring.Keyring, owner, raw string) (shown string, sealed []byte) {
	if raw == "" {
		return "", nil
	}
	return Hide(raw), keys.Seal(sealedFor(owner), []byte(raw))
}

// Open reverses Seal. Without a sealed form the shown one is the whole URL, unless a part of it is hidden.
func Open(keys *keyring.Keyring, owner, shown string, sealed []byte) (string, error) {
	if sealed == nil && strings.Contains(shown, Mask) {
		return "", errors.New("the sealed URL of " + owner + " is missing")
	}
	if sealed == nil {
		return shown, nil
	}
	raw, err := keys.Unseal(sealedFor(owner), sealed)
	if err != nil {
		return "", fmt.Errorf("open the URL of %s: %w", owner, err)
	}
	return string(raw), nil
}

func sealedFor(owner string) string { return "webhook URL of " + owner }

package schedule

import (
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"strings"
)

// Key names a receiver as TENANT/HOST/RECEIVER, the last two hashed to keep it short. A receiver is one endpoint, or
// the callbacks to one path: their query is left out, as it often differs from one export to the next.
type Key string

// KeyOf is the Key of a delivery. endpointID is empty for a callback.
func KeyOf(tenant, endpointID, rawURL string) Key {
	target, err := url.Parse(rawURL)
	if err != nil {
		target = &url.URL{}
	}
	return Key(tenant + "/" + short(strings.ToLower(target.Host)) + "/" + short(endpointID+target.Path))
}

func short(text string) string {
	sum := sha256.Sum256([]byte(text))
	return base64.RawURLEncoding.EncodeToString(sum[:9])
}

// tenant and host are empty for a Key that was damaged in the database.
func (k Key) tenant() Key { return k[:max(strings.IndexByte(string(k), '/'), 0)] }
func (k Key) host() Key   { return k[:max(strings.LastIndexByte(string(k), '/'), 0)] }

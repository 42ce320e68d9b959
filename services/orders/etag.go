package orders

import (
	"strconv"
	"strings"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/order/codec"
)

func etag(version codec.Version) string {
	return `"` + strconv.FormatInt(version.Number(), 10) + `"`
}

func failsIfMatch(r *httpapi.Request, version codec.Version) bool {
	tags := r.Header.Values("If-Match")
	return len(tags) > 0 && !names(tags, version)
}

func failsIfNoneMatch(r *httpapi.Request, version codec.Version) bool {
	return names(r.Header.Values("If-None-Match"), version)
}

// names reports whether a header lists the version. It takes the bare number that people type, and the weak tag that a
// compressing proxy makes.
func names(header []string, version codec.Version) bool {
	for tag := range strings.SplitSeq(strings.Join(header, ","), ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if tag == "*" || `"`+tag+`"` == etag(version) {
			return true
		}
	}
	return false
}

package secreturl

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// shortestHidden keeps a short value, such as the 1 of ?v=1, from being hidden wherever it occurs.
const shortestHidden = 6

// HideIn replaces by Mask the parts of a URL that Hide hides, where a text repeats them. A receiver's error page often
// repeats the path and the query of its request.
func HideIn(text string, target *url.URL) string {
	secrets := []string{target.RawQuery}
	for _, values := range target.Query() {
		for _, value := range values {
			secrets = append(secrets, value, url.QueryEscape(value))
		}
	}
	for segment := range strings.SplitSeq(target.EscapedPath()+"/"+target.Path, "/") {
		if looksLikeToken(segment) {
			secrets = append(secrets, segment)
		}
	}
	if user := target.User; user != nil {
		password, _ := user.Password()
		basic := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		secrets = append(secrets, basic, password, user.Username())
	}
	for _, secret := range secrets {
		if len(secret) >= shortestHidden {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return text
}

package secreturl_test

import (
	"net/url"
	"testing"

	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
)

func TestATextThatRepeatsAURLLosesItsSecrets(t *testing.T) {
	target, err := url.Parse("https://shop:hunter22@example.com/hooks/T0123456789ABCDEF?v=1&key=a%2Fb%2Bc-d")
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"Cannot POST " + target.RequestURI():    "Cannot POST /hooks/***?***",
		`{"key":"a/b+c-d","v":1}`:               `{"key":"***","v":1}`,
		"Basic c2hvcDpodW50ZXIyMg== (hunter22)": "Basic *** (***)",
	} {
		if got := secreturl.HideIn(text, target); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

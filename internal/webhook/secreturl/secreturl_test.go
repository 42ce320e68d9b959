package secreturl_test

import (
	"testing"

	"github.com/orderfeed/orderfeed/internal/webhook/secreturl"
)

func TestAHiddenURLKeepsItsHostAndThePlainPartsOfItsPath(t *testing.T) {
	for raw, want := range map[string]string{
		"":                                        "",
		"https://shop.test":                       "https://shop.test",
		"https://shop.test:8443/":                 "https://shop.test:8443/",
		"https://token@shop.test":                 "https://***@shop.test",
		"https://a:p%40ss@shop.test/":             "https://***@shop.test/",
		"https://shop.test/v2/finished-exports/":  "https://shop.test/v2/finished-exports/",
		"https://shop.test/T1/aBcDeFgHiJkLmNoP/x": "https://shop.test/T1/***/x",
		"https://shop.test/0b9f2c1e-77aa-4c0d":    "https://shop.test/***",
		"https://shop.test/qwertzuiopasdfgh":      "https://shop.test/***",
		"https://shop.test?token":                 "https://shop.test?***",
		"https://a:b@shop.test/c?d=e#f":           "https://***@shop.test/c?***#***",
		"http://[fe80::1%25eth0]:80/hook":         "http://[fe80::1%25eth0]:80/hook",
		"https://a:%zz@shop.test":                 "***",
		"token":                                   "***",
	} {
		if got := secreturl.Hide(raw); got != want || secreturl.Hide(got) != want {
			t.Errorf("%s: got %s and then %s, want %s", raw, got, secreturl.Hide(got), want)
		}
	}
}

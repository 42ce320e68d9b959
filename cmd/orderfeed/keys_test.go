package main

import (
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/apikeys"
)

func TestAKeyIsListedWithItsNameAndExpiry(t *testing.T) {
	sh, api := connected(t)
	operator := sh.with("ORDERFEED_MONGO_URI=" + api.Config.MongoURI)
	create := func(flags ...string) []string {
		return append([]string{"keys", "create", "--tenant", "acme"}, flags...)
	}
	for _, expires := range []string{"30d", "90m", "2999-03-01", "2999-03-01T10:00:00+02:00"} {
		operator.run(create("--name", "Lager München", "--expires", expires)...)
	}
	keys := parseLines[apikeys.Key](t, operator.run("keys", "list", "--tenant", "acme"))
	equal(t, "the name", keys[0].Name, "Lager München")
	equal(t, "days", keys[0].ExpiresAt.Sub(keys[0].CreatedAt).Round(time.Hour), 30*24*time.Hour)
	equal(t, "minutes", keys[1].ExpiresAt.Sub(keys[1].CreatedAt).Round(30*time.Minute), 90*time.Minute)
	equal(t, "a date", shortTime(keys[2].ExpiresAt), "2999-03-01 00:00:00Z")
	equal(t, "a time", shortTime(keys[3].ExpiresAt), "2999-03-01 08:00:00Z")

	for _, expires := range []string{"", "30", "soon", "2999-03-01T10:00"} {
		operator.start(create("--expires", expires)...).exits(exitUsage, "such as 30d")
	}
	for _, expires := range []string{"0d", "2020-01-01"} {
		operator.start(create("--expires", expires)...).exits(exitFailed, "has passed")
	}
	operator.start(create("--name", strings.Repeat("n", 101))...).exits(exitFailed, "at most 100 characters")
}

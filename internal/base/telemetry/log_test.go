package telemetry_test

import (
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/internal/base/telemetry"
)

func TestLogKeepsOnlyTheSchemeAndHostOfAURL(t *testing.T) {
	for link, kept := range map[string]string{
		"mongodb+srv://shop:HIDDEN@db.test/orders?tlsCertificateKeyFilePassword=HIDDEN": "mongodb+srv://db.test",
		"nats://shop:HIDDEN@HIDDEN@one.test:4222":                                       "nats://one.test:4222",
		"nats://HIDDEN@one.test,nats://HIDDEN@two.test":                                 "nats://one.test",
		"https://s3.test/bucket/part.gz?X-Amz-Signature=HIDDEN":                         "https://s3.test",
		"https://receiver.test/hooks/HIDDEN?to=a@HIDDEN":                                "https://receiver.test",
	} {
		var out strings.Builder
		log := telemetry.NewLog(slog.New(slog.NewJSONHandler(&out, nil)), nil)
		log.With("bound", link).WithGroup("inner").Warn("tried "+link, "text", link, slog.Group("group", "text", link),
			"error", &url.Error{Op: "Get", URL: link, Err: errors.New("timed out")})
		line := out.String()
		if strings.Contains(line, "HIDDEN") || strings.Count(line, kept) != 5 || !strings.Contains(line, "timed out") {
			t.Errorf("want %s five times, the cause and no secret in %s", kept, line)
		}
	}
}

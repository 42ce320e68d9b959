// Package telemetry sets up what a server tells its operator: logs and traces. No log line keeps more of a URL than
// its scheme and host, and nothing is sent anywhere unless the operator names a collector.
package telemetry

import (
	"context"
	"log/slog"
	"regexp"
)

// anyURL captures a scheme and a host. The rest of a URL can hold a password, a signature or a secret path.
var anyURL = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+]*://)(?:[^\s"/?]*@)?([^\s"/?#]*)[^\s"]*`)

// redact cuts every URL in the text down to its scheme and host.
func redact(text string) string { return anyURL.ReplaceAllString(text, "$1$2") }

// NewLog writes to log with every message, string and error redacted: libraries quote URLs in their errors. A level
// that is not nil replaces log's own.
func NewLog(log *slog.Logger, level slog.Leveler) *slog.Logger {
	return slog.New(redactor{log.Handler(), level})
}

type redactor struct {
	next  slog.Handler
	level slog.Leveler
}

func (r redactor) Enabled(ctx context.Context, level slog.Level) bool {
	if r.level == nil {
		return r.next.Enabled(ctx, level)
	}
	return level >= r.level.Level()
}

func (r redactor) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, redact(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(redactAttr(attr))
	}
	return r.next.Handle(ctx, clean)
}

func (r redactor) WithAttrs(attrs []slog.Attr) slog.Handler {
	return redactor{r.next.WithAttrs(redactAttrs(attrs)), r.level}
}

func (r redactor) WithGroup(name string) slog.Handler {
	return redactor{r.next.WithGroup(name), r.level}
}

func redactAttrs(attrs []slog.Attr) (clean []slog.Attr) {
	for _, attr := range attrs {
		clean = append(clean, redactAttr(attr))
	}
	return clean
}

func redactAttr(attr slog.Attr) slog.Attr {
	switch value := attr.Value.Resolve(); value.Kind() {
	case slog.KindGroup:
		return slog.GroupAttrs(attr.Key, redactAttrs(value.Group())...)
	case slog.KindString, slog.KindAny:
		return slog.String(attr.Key, redact(value.String()))
	default:
		return attr
	}
}

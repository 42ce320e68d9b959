package apptest

import (
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

// Journal is a log that may be read while it is written.
type Journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *Journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

func (j *Journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// Logger writes JSON lines to the Journal.
func (j *Journal) Logger() *slog.Logger { return slog.New(slog.NewJSONHandler(j, nil)) }

// Await returns the pattern's first match, with its groups.
func (j *Journal) Await(t *testing.T, pattern string) (match []string) {
	t.Helper()
	teststack.Eventually(t, "a log line with "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(j.String())
		return match != nil
	})
	return match
}

package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orderfeed/orderfeed/pkg/replica"
)

// connectError puts pgx's message on one line. pgx has a line for each attempt, with and without TLS.
type connectError struct{ error }

func (e connectError) Error() string {
	return strings.Join(slices.Compact(strings.Split(e.error.Error(), "\n\t")), " ")
}

func (e connectError) Unwrap() error { return e.error }

// PostgreSQL's error codes.
const (
	uniqueViolation    = "23505"
	deadlock           = "40P01"
	tooManyConnections = "53300"
	lockNotAvailable   = "55P03"
)

// passing are the codes, or their starts, of faults that end by themselves: a lost connection, a standby that is not yet
// promoted, a deadlock, too many connections, a lock that is held for long, and a server that stops or starts.
var passing = []string{"08", "25006", "40", tooManyConnections, lockNotAvailable, "57"}

// hasCode reports whether err is the server's, with a code that starts with one of these.
func hasCode(err error, starts ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(failure.Code, start) })
}

// classify marks the errors that a follower should wait out.
func classify(err error, disconnected bool) error {
	if hasCode(err, passing...) || disconnected && !errors.As(err, new(*pgconn.PgError)) {
		return fmt.Errorf("%w: %w", replica.ErrUnavailable, err)
	}
	return err
}

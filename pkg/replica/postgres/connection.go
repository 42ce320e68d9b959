package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// defaultSilence is how long a call may move no byte before the server is asked whether it is working on it.
const defaultSilence = 10 * time.Second

// A user's own write may hold a lock for a while. An index of millions of rows takes longer than the time limits that
// are set for other sessions. The last four make the server end the session, and so free its lock, when sync is gone.
// A server on Windows refuses the very last.
const sessionSettings = `SET lock_timeout = '60s';
	SELECT set_config(name, '0', false) FROM pg_settings
		WHERE name IN ('statement_timeout', 'transaction_timeout', 'idle_in_transaction_session_timeout', 'idle_session_timeout');
	SET default_transaction_isolation = 'read committed'; SET jit = off;
	SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
	DO 'BEGIN SET client_connection_check_interval = 1000; EXCEPTION WHEN invalid_parameter_value THEN END'`

// database is what is needed to connect.
type database struct {
	config  *pgx.ConnConfig
	silence time.Duration
	// schema is the quoted name of the replica's schema.
	schema string
}

// connection runs statements in which @ stands for the schema. No call waits for ever on a server that has gone.
type connection struct {
	*database
	conn *pgx.Conn
	// backend is the id of the server's process.
	backend int32
	// traffic rises whenever bytes move.
	traffic atomic.Int64
}

func (d *database) connect(ctx context.Context) (_ *connection, err error) {
	c := &connection{database: d}
	config := d.config.Copy()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := d.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countingSocket{socket, &c.traffic}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*config.ConnectTimeout*time.Duration(1+len(config.Fallbacks)))
	defer cancel()
	c.conn, err = pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, classify(connectError{err}, true)
	}
	var version int
	var encoding string
	const about = "SELECT pg_backend_pid(), current_setting('server_version_num')::int, current_setting('server_encoding')"
	err = c.scan(ctx, about, nil, &c.backend, &version, &encoding)
	switch {
	case err != nil:
	case version < 14_00_00:
		err = fmt.Errorf("the server is PostgreSQL %d, and sync needs 14 or later", version/1_00_00)
	case encoding != "UTF8":
		err = fmt.Errorf("the database has the encoding %s, and sync needs UTF8", encoding)
	default:
		err = c.exec(ctx, sessionSettings)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.conn.Close(ctx) // The socket is closed even if the server cannot be told.
}

type countingSocket struct {
	net.Conn
	traffic *atomic.Int64
}

func (s countingSocket) Read(data []byte) (int, error) {
	n, err := s.Conn.Read(data)
	s.traffic.Add(int64(n))
	return n, err
}

func (s countingSocket) Write(data []byte) (int, error) {
	n, err := s.Conn.Write(data)
	s.traffic.Add(int64(n))
	return n, err
}

var errSilent = errors.New("PostgreSQL has stopped answering")

// call runs one exchange with the server. It may last as long as bytes move or the server works on it.
func (c *connection) call(ctx context.Context, exchange func(context.Context) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func(backend int32) {
		for {
			before := c.traffic.Load()
			select {
			case <-watched.Done():
				return
			case <-time.After(c.silence):
			}
			if c.traffic.Load() == before && !c.isWorking(watched, backend) && c.traffic.Load() == before {
				cancel(errSilent)
			}
		}
	}(c.backend)
	err := exchange(watched)
	switch {
	case err == nil || errors.Is(ctx.Err(), context.Canceled):
		return err
	case errors.Is(context.Cause(watched), errSilent):
		return classify(errSilent, true)
	default:
		return classify(err, c.conn.IsClosed())
	}
}

// isWorking asks, over a new connection, whether a server process is busy with anything but waiting for us.
func (d *database) isWorking(ctx context.Context, backend int32) (working bool) {
	ctx, cancel := context.WithTimeout(ctx, d.config.ConnectTimeout)
	defer cancel()
	conn, err := pgx.ConnectConfig(ctx, d.config)
	if err != nil {
		return hasCode(err, tooManyConnections) // The server is there, and can tell no more.
	}
	defer conn.Close(ctx)
	const busy = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event_type IS DISTINCT FROM 'Client')"
	return conn.QueryRow(ctx, busy, backend).Scan(&working) == nil && working
}

func (c *connection) qualify(sql string) string { return strings.ReplaceAll(sql, "@", c.schema+".") }

// exec takes several statements at once if there are no arguments.
func (c *connection) exec(ctx context.Context, sql string, args ...any) error {
	_, err := c.change(ctx, sql, args...)
	return err
}

func (c *connection) change(ctx context.Context, sql string, args ...any) (rows int64, err error) {
	err = c.call(ctx, func(ctx context.Context) error {
		tag, err := c.conn.Exec(ctx, c.qualify(sql), args...)
		rows = tag.RowsAffected()
		return err
	})
	return rows, err
}

// execVerbatim runs statements that the server wrote, in which @ may be an operator or a part of a name.
func (c *connection) execVerbatim(ctx context.Context, sql string) error {
	return c.call(ctx, func(ctx context.Context) error { return c.conn.PgConn().Exec(ctx, sql).Close() })
}

// changeRows runs a statement that takes the rows as an array for each column.
func (c *connection) changeRows(ctx context.Context, sql string, of table, rows tuples) (changed int64, err error) {
	if len(rows) == 0 {
		return 0, nil
	}
	err = c.call(ctx, func(ctx context.Context) error {
		sql := c.qualify(sql)
		prepared, err := c.conn.Prepare(ctx, sql, sql) // Only the first call asks the server.
		if err != nil {
			return err
		}
		allBinary := []int16{pgx.BinaryFormatCode}
		tag, err := c.conn.PgConn().ExecPrepared(ctx, prepared.Name, rows.arrays(of.columns), allBinary, nil).Close()
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

func (c *connection) scan(ctx context.Context, sql string, args []any, into ...any) error {
	return c.call(ctx, func(ctx context.Context) error { return c.conn.QueryRow(ctx, c.qualify(sql), args...).Scan(into...) })
}

// each scans every row of a result into the same places, and then calls visit.
func (c *connection) each(ctx context.Context, sql string, args, into []any, visit func() error) error {
	return c.call(ctx, func(ctx context.Context) error {
		rows, _ := c.conn.Query(ctx, c.qualify(sql), args...) // ForEachRow returns its error.
		_, err := pgx.ForEachRow(rows, into, visit)
		return err
	})
}

func (c *connection) copyFrom(ctx context.Context, sql string, data io.Reader) error {
	return c.call(ctx, func(ctx context.Context) error {
		_, err := c.conn.PgConn().CopyFrom(ctx, data, c.qualify(sql))
		return err
	})
}

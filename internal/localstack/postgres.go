package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

const postgresDownload = "https://www.postgresql.org/download/"

var (
	postgresServer = condaPackage{spec: "postgresql=18", minMajor: 14, download: postgresDownload, refusesRoot: true}
	postgresClient = condaPackage{spec: postgresServer.spec, download: postgresDownload, refusesRoot: true}
)

// unprivileged is the user "nobody" if this process is root's, and otherwise nil.
func unprivileged() *syscall.Credential {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// PostgresConfig is what StartPostgres needs.
type PostgresConfig struct {
	// Dir holds the data. Root runs the server as "nobody", who must be able to pass through the folders above Dir.
	Dir string
	// Settings are the server's, as name=value.
	Settings []string
	// Progress is told of an installation. It may be nil.
	Progress io.Writer
}

// Postgres is a PostgreSQL server on loopback, to sync into. Orderfeed itself stores nothing in it.
type Postgres struct {
	child
	settings []string
	// programs is the folder of postgres and initdb.
	programs string
}

// StartPostgres starts a server, and creates its data first if Dir has none. It finds the program as FindProgram does.
func StartPostgres(ctx context.Context, cfg PostgresConfig) (*Postgres, error) {
	program, err := FindProgram(ctx, "postgres", cfg.Progress)
	if err != nil {
		return nil, err
	}
	program, err = filepath.EvalSymlinks(program)
	if err != nil {
		return nil, err
	}
	p := &Postgres{settings: cfg.Settings, programs: filepath.Dir(program)}
	if err := p.open(ctx, "PostgreSQL", cfg.Dir, p.launch); err != nil {
		return nil, err
	}
	return p, nil
}

// URL signs in to a database as the superuser. The database "postgres" always exists.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", name, p.state.Password, p.address(), database)
}

// Start starts a stopped server again, on the same port.
func (p *Postgres) Start(ctx context.Context) error { return p.start(ctx, p.launch) }

// Stop ends every session, shuts the server down and waits for it.
func (p *Postgres) Stop() error { return p.current().stopWith(syscall.SIGINT) }

// Kill ends the server as a crash would, and waits for it. Unlike SIGKILL, this signal lets it free its shared memory.
func (p *Postgres) Kill() { _ = p.current().stopWith(syscall.SIGQUIT) }

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, program), append(args, "-D", p.path("data"))...)
	cmd.Dir = p.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: unprivileged()}
	return cmd
}

func (p *Postgres) launch(ctx context.Context, log *os.File) error {
	if _, err := os.Stat(p.path("initialized")); err != nil {
		if err := p.initialize(log); err != nil {
			return fmt.Errorf("create its data: %w", err)
		}
	}
	args := []string{"-h", loopback, "-p", strconv.Itoa(p.state.Port), "-k", ""}
	for _, setting := range p.settings {
		args = append(args, "-c", setting)
	}
	process, err := spawn(p.command("postgres", args...), log)
	if err != nil {
		return err
	}
	err = process.await(ctx, p.address(), func(ctx context.Context) error {
		conn, err := pgconn.Connect(ctx, p.URL("postgres"))
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	if err == nil {
		p.adopt(process)
	}
	return err
}

func (p *Postgres) initialize(log *os.File) error {
	password := p.path("password")
	if err := errors.Join(os.RemoveAll(p.path("data")), WritePrivateFile(password, []byte(p.state.Password))); err != nil {
		return err
	}
	if user := unprivileged(); user != nil {
		for _, path := range []string{p.dir, password} {
			if err := os.Chown(path, int(user.Uid), int(user.Gid)); err != nil {
				return err
			}
		}
	}
	initdb, err := spawn(p.command("initdb", "--username", name, "--pwfile", password, "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--no-locale", "--no-sync"), log)
	if err != nil {
		return err
	}
	<-initdb.exited
	if initdb.err != nil {
		return initdb.err
	}
	return WritePrivateFile(p.path("initialized"), nil)
}

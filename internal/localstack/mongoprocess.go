package localstack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// mongoProcess is a mongod or a mongos.
type mongoProcess struct {
	child
	cfg     MongoConfig
	program string
	router  bool
}

// configure finds the program.
func (m *mongoProcess) configure(ctx context.Context, program string, cfg MongoConfig) (err error) {
	m.failed, m.cfg, m.router = cfg.Failed, cfg, program == "mongos"
	m.program, err = FindProgram(ctx, program, cfg.Progress)
	if err != nil {
		return err
	}
	return shareFileLimit()
}

// shareFileLimit lets children inherit the limit on open files that Go raised for this process; unless it is set
// explicitly they get the shell's, 256 on macOS, while MongoDB opens a file for every collection and index.
func shareFileLimit() error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
}

// preparation is one try at making a started server ready.
type preparation func(context.Context, *mongo.Client) error

// runMongod is run with the arguments that every mongod has.
func (m *mongoProcess) runMongod(ctx context.Context, log *os.File, prepare preparation, args ...string) (*process, error) {
	// Waiting for another member to take over would only delay the end.
	args = append(args, "--dbpath", m.path("data"), "--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0")
	if m.cfg.CacheGB > 0 {
		args = append(args, "--wiredTigerCacheSizeGB", fmt.Sprint(m.cfg.CacheGB))
	}
	for _, parameter := range m.cfg.Parameters {
		args = append(args, "--setParameter", parameter)
	}
	return m.run(ctx, log, prepare, args...)
}

// run starts the program and repeats prepare until it succeeds.
func (m *mongoProcess) run(ctx context.Context, log *os.File, prepare preparation, args ...string) (*process, error) {
	if err := WritePrivateFile(m.path("keyfile"), []byte(m.state.SecondPassword)); err != nil {
		return nil, err
	}
	args = append(args, "--keyFile", m.path("keyfile"), "--quiet",
		"--bind_ip", loopback, "--port", strconv.Itoa(m.state.Port), "--nounixsocket",
		// The log of slow queries would keep the values that they looked for, also after an erasure.
		"--slowOpSampleRate", "0",
		"--setParameter", "enableLocalhostAuthBypass=false",
		"--setParameter", "diagnosticDataCollectionEnabled=false",
		// The least allowed. More rounds add nothing to a random 128-bit password, and slow every client down.
		"--setParameter", "scramSHA256IterationCount=5000")
	cmd := exec.Command(m.program, args...)
	// With rseq=0, which MongoDB's own guides set, its allocator fails on Linux 6.19 to 7.0.13 (SERVER-121912).
	cmd.Env = append(os.Environ(), "GLIBC_TUNABLES=glibc.pthread.rseq=1")
	p, err := spawn(cmd, log)
	if err != nil {
		return nil, err
	}
	var client *mongo.Client
	err = p.await(ctx, m.address(), func(ctx context.Context) (err error) {
		if client == nil {
			client, err = m.connect()
			if err != nil {
				return err
			}
		}
		return prepare(ctx, client)
	})
	if client != nil {
		_ = client.Disconnect(ctx) // Its work is done either way.
	}
	return p, err
}

// connect signs in with the member key, which works before any user exists, so the server is never open to others. A
// mongos takes that key only from other members, so there it signs in as our user.
func (m *mongoProcess) connect() (*mongo.Client, error) {
	user := options.Credential{AuthMechanism: "SCRAM-SHA-256", AuthSource: "local", Username: "__system", Password: m.state.SecondPassword}
	if m.router {
		user.AuthSource, user.Username, user.Password = "admin", name, m.state.Password
	}
	return mongo.Connect(options.Client().SetHosts([]string{m.address()}).SetDirect(true).SetAuth(user))
}

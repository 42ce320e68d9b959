package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// MongoDB's codes for set-up steps that an earlier run has done.
const (
	codeAlreadyInitialized = 23
	codeUserExists         = 51003
)

// MongoConfig describes a one-node replica set.
type MongoConfig struct {
	Dir string
	// Parameters are passed to --setParameter, each as name=value.
	Parameters []string
	// CacheGB bounds the storage engine's cache; 0 leaves it to MongoDB.
	CacheGB float64
	// Progress is told if MongoDB has to be installed. It may be nil.
	Progress io.Writer
	// Failed, if it has room, receives an error when the server ends unasked. It may be nil.
	Failed chan<- error
}

// Mongo is a one-node replica set that demands a password.
type Mongo struct {
	child
	// URI names the database "orderfeed" and a user with every right.
	URI string

	cfg     MongoConfig
	program string
}

// StartMongo returns once the server is primary.
func StartMongo(ctx context.Context, cfg MongoConfig) (*Mongo, error) {
	program, err := FindProgram(ctx, "mongod", cfg.Progress)
	if err != nil {
		return nil, err
	}
	if err := shareFileLimit(); err != nil {
		return nil, err
	}
	m := &Mongo{child: child{failed: cfg.Failed}, cfg: cfg, program: program}
	if err := m.open(ctx, "MongoDB", cfg.Dir, m.launch); err != nil {
		return nil, err
	}
	m.URI = m.DatabaseURI(name)
	return m, nil
}

// Start brings a stopped server back at the same address.
func (m *Mongo) Start(ctx context.Context) error { return m.start(ctx, m.launch) }

// DatabaseURI is URI for another database.
func (m *Mongo) DatabaseURI(database string) string {
	return fmt.Sprintf("mongodb://%s:%s@%s/%s?authSource=admin", name, m.state.Password, m.address(), database)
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

func (m *Mongo) launch(ctx context.Context, log *os.File) error {
	if err := WritePrivateFile(m.path("keyfile"), []byte(m.state.SecondPassword)); err != nil {
		return err
	}
	err := os.Mkdir(m.path("data"), 0o700)
	if errors.Is(err, os.ErrExist) {
		err = m.followPort(ctx, log)
	}
	if err != nil {
		return err
	}
	p, err := m.run(ctx, log, m.becomePrimary, "--replSet", name)
	if err != nil {
		return err
	}
	m.state.MemberPort = m.state.Port
	if err := m.save(); err != nil {
		p.kill()
		return err
	}
	m.adopt(p)
	return nil
}

// followPort rewrites the member's address if the port has changed. It does so on a standalone server, because a
// member would first call its old address and wait long on whatever listens there now.
func (m *Mongo) followPort(ctx context.Context, log *os.File) error {
	if m.state.MemberPort == m.state.Port {
		return nil
	}
	m.state.MemberPort = 0
	if err := m.save(); err != nil {
		return err
	}
	p, err := m.run(ctx, log, func(ctx context.Context, client *mongo.Client) error {
		_, err := client.Database("local").Collection("system.replset").
			UpdateByID(ctx, name, bson.M{"$set": bson.M{"members.0.host": m.address()}})
		return err
	}, "--setParameter", "ttlMonitorEnabled=false", "--setParameter", "disableLogicalSessionCacheRefresh=true")
	if err != nil {
		return fmt.Errorf("move the replica set to port %d: %w", m.state.Port, err)
	}
	return p.stop()
}

// run starts mongod and repeats prepare until it succeeds. It signs in with the member key, which works before any
// user exists, so the server is never open to others.
func (m *Mongo) run(ctx context.Context, log *os.File, prepare func(context.Context, *mongo.Client) error, args ...string) (*process, error) {
	args = append(args, "--dbpath", m.path("data"), "--keyFile", m.path("keyfile"),
		"--bind_ip", loopback, "--port", strconv.Itoa(m.state.Port), "--nounixsocket", "--quiet")
	if m.cfg.CacheGB > 0 {
		args = append(args, "--wiredTigerCacheSizeGB", fmt.Sprint(m.cfg.CacheGB))
	}
	for _, parameter := range append([]string{
		"enableLocalhostAuthBypass=false",
		"diagnosticDataCollectionEnabled=false",
		// No other member could take over, so there is nothing to wait for at shutdown.
		"shutdownTimeoutMillisForSignaledShutdown=0",
		// The least allowed: stretching adds nothing to a random 128-bit password, and every client pays for it.
		"scramSHA256IterationCount=5000",
	}, m.cfg.Parameters...) {
		args = append(args, "--setParameter", parameter)
	}
	p, err := spawn(exec.Command(m.program, args...), log)
	if err != nil {
		return nil, err
	}
	var client *mongo.Client
	err = p.await(ctx, m.address(), func(ctx context.Context) (err error) {
		if client == nil {
			client, err = mongo.Connect(options.Client().SetHosts([]string{m.address()}).SetDirect(true).SetAuth(options.Credential{
				AuthMechanism: "SCRAM-SHA-256", AuthSource: "local", Username: "__system", Password: m.state.SecondPassword,
			}))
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

// becomePrimary takes the next step towards a primary with our user, from wherever an earlier run got to.
func (m *Mongo) becomePrimary(ctx context.Context, client *mongo.Client) error {
	admin := client.Database("admin")
	var hello struct {
		SetName string `bson:"setName"`
		Primary bool   `bson:"isWritablePrimary"`
	}
	if err := admin.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil {
		return err
	}
	if hello.SetName == "" {
		set := bson.M{"_id": name, "members": bson.A{bson.M{"_id": 0, "host": m.address()}}}
		if err := admin.RunCommand(ctx, bson.M{"replSetInitiate": set}).Err(); err != nil && !hasCode(err, codeAlreadyInitialized) {
			return err
		}
	}
	if !hello.Primary {
		return errors.New("not yet primary")
	}
	setUser := func(command string) error {
		return admin.RunCommand(ctx, bson.D{
			{Key: command, Value: name},
			{Key: "pwd", Value: m.state.Password},
			{Key: "roles", Value: bson.A{"root"}},
			{Key: "mechanisms", Value: bson.A{"SCRAM-SHA-256"}},
			{Key: "writeConcern", Value: bson.M{"w": "majority"}},
		}).Err()
	}
	if err := setUser("createUser"); !hasCode(err, codeUserExists) {
		return err
	}
	// The password is new if the folder's state was removed.
	return setUser("updateUser")
}

func hasCode(err error, code int) bool {
	refusal, ok := errors.AsType[mongo.ServerError](err)
	return ok && refusal.HasErrorCode(code)
}

package localstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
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

// MongoConfig describes a MongoDB server, or each of a cluster.
type MongoConfig struct {
	Dir string
	// Parameters are passed to mongod's --setParameter, each as name=value.
	Parameters []string
	// CacheGB bounds the storage engine's cache; 0 leaves it to MongoDB.
	CacheGB float64
	// Progress is told if MongoDB has to be installed. It may be nil.
	Progress io.Writer
	// Failed, if it has room, receives an error when the server ends unasked. It may be nil.
	Failed chan<- error
}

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
	if m.program, err = FindProgram(ctx, program, cfg.Progress); err != nil {
		return err
	}
	return shareFileLimit()
}

// Mongo is a one-node replica set that demands a password.
type Mongo struct {
	mongoProcess
	// URI names the database "orderfeed" and a user with every right.
	URI string
}

// StartMongo returns once the server is primary.
func StartMongo(ctx context.Context, cfg MongoConfig) (*Mongo, error) {
	m := &Mongo{}
	if err := m.configure(ctx, "mongod", cfg); err != nil {
		return nil, err
	}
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
	return mongoURI(m.state.Password, database, m.address())
}

func mongoURI(password, database string, addresses ...string) string {
	return fmt.Sprintf("mongodb://%s:%s@%s/%s?authSource=admin", name, password, strings.Join(addresses, ","), database)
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
	err := os.Mkdir(m.path("data"), 0o700)
	if errors.Is(err, os.ErrExist) {
		err = m.followPort(ctx, log)
	}
	if err != nil {
		return err
	}
	p, err := m.runMongod(ctx, log, m.becomePrimary, "--replSet", name)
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
	p, err := m.runMongod(ctx, log, func(ctx context.Context, client *mongo.Client) error {
		_, err := client.Database("local").Collection("system.replset").
			UpdateByID(ctx, name, bson.M{"$set": bson.M{"members.0.host": m.address()}})
		return err
	}, "--setParameter", "ttlMonitorEnabled=false", "--setParameter", "disableLogicalSessionCacheRefresh=true")
	if err != nil {
		return fmt.Errorf("move the replica set to port %d: %w", m.state.Port, err)
	}
	return p.stop()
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
	args = append(args, "--keyFile", m.path("keyfile"), "--bind_ip", loopback, "--port", strconv.Itoa(m.state.Port), "--nounixsocket", "--quiet",
		"--setParameter", "enableLocalhostAuthBypass=false",
		"--setParameter", "diagnosticDataCollectionEnabled=false",
		// The least allowed: stretching adds nothing to a random 128-bit password, and every client pays for it.
		"--setParameter", "scramSHA256IterationCount=5000")
	p, err := spawn(exec.Command(m.program, args...), log)
	if err != nil {
		return nil, err
	}
	var client *mongo.Client
	err = p.await(ctx, m.address(), func(ctx context.Context) (err error) {
		if client == nil {
			if client, err = m.connect(); err != nil {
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

// becomePrimary takes the next step towards a primary with our user, from wherever an earlier run got to.
func (m *Mongo) becomePrimary(ctx context.Context, client *mongo.Client) error {
	is, err := askRole(ctx, client)
	if err == nil && is.SetName == "" {
		err = found(ctx, client, bson.M{"_id": name, "members": bson.A{bson.M{"_id": 0, "host": m.address()}}})
	}
	if err != nil {
		return err
	}
	if !is.Primary {
		return errors.New("not yet primary")
	}
	return ensureUser(ctx, client, m.state.Password)
}

// role is what a server says of its place in a replica set.
type role struct {
	SetName   string `bson:"setName"`
	Primary   bool   `bson:"isWritablePrimary"`
	Secondary bool   `bson:"secondary"`
}

func askRole(ctx context.Context, client *mongo.Client) (is role, err error) {
	err = client.Database("admin").RunCommand(ctx, bson.M{"hello": 1}).Decode(&is)
	return is, err
}

// found makes the server the first member of a replica set, unless it is in one.
func found(ctx context.Context, client *mongo.Client, set bson.M) error {
	if err := client.Database("admin").RunCommand(ctx, bson.M{"replSetInitiate": set}).Err(); !hasCode(err, codeAlreadyInitialized) {
		return err
	}
	return nil
}

func ensureUser(ctx context.Context, client *mongo.Client, password string) error {
	setUser := func(command string) error {
		return client.Database("admin").RunCommand(ctx, bson.D{
			{Key: command, Value: name},
			{Key: "pwd", Value: password},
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

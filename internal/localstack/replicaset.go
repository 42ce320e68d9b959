package localstack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"golang.org/x/sync/errgroup"
)

// quickElections replaces a lost primary in about two seconds rather than twelve.
var quickElections = bson.M{"electionTimeoutMillis": 1500, "heartbeatIntervalMillis": 250}

// clusterSecrets are shared by all nodes of a cluster.
type clusterSecrets struct{ password, memberKey string }

func newClusterSecrets() clusterSecrets { return clusterSecrets{rand.Text(), rand.Text()} }

// MongoNode is one mongod or mongos of a cluster.
type MongoNode struct {
	mongoProcess
	secrets clusterSecrets
	args    []string
}

// startNodes starts count nodes at once, each in a folder that begins with cfg.Dir. If one fails, none is left running.
func startNodes(
	ctx context.Context, cfg MongoConfig, program string, secrets clusterSecrets, count int, args ...string,
) ([]*MongoNode, error) {
	nodes := make([]*MongoNode, count)
	group, ctx := errgroup.WithContext(ctx)
	for i := range nodes {
		node := &MongoNode{secrets: secrets, args: slices.Clip(args)}
		nodes[i] = node
		group.Go(func() error {
			if err := node.configure(ctx, program, cfg); err != nil {
				return err
			}
			return node.open(ctx, program, fmt.Sprint(cfg.Dir, "-", i), node.launch)
		})
	}
	if err := group.Wait(); err != nil {
		killNodes(nodes)
		return nil, err
	}
	return nodes, nil
}

func killNodes(nodes []*MongoNode) {
	for _, node := range nodes {
		if node.current() != nil {
			node.Kill()
		}
	}
}

func addressesOf(nodes []*MongoNode) (addresses []string) {
	for _, node := range nodes {
		addresses = append(addresses, node.address())
	}
	return addresses
}

// Start brings a stopped node back at the same address. It may still have to catch up with its set.
func (n *MongoNode) Start(ctx context.Context) error { return n.start(ctx, n.launch) }

func (n *MongoNode) launch(ctx context.Context, log *os.File) error {
	n.state.Password, n.state.SecondPassword = n.secrets.password, n.secrets.memberKey
	if err := os.MkdirAll(n.path("data"), 0o700); err != nil {
		return err
	}
	run := n.runMongod
	if n.router {
		run = n.run
	}
	p, err := run(ctx, log, func(ctx context.Context, client *mongo.Client) error { return client.Ping(ctx, nil) }, n.args...)
	if err == nil {
		n.adopt(p)
	}
	return err
}

// retry repeats try on a connection to the node until it succeeds.
func (n *MongoNode) retry(ctx context.Context, try preparation) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return n.withClient(ctx, func(ctx context.Context, client *mongo.Client) error {
		return poll(ctx, func(ctx context.Context) error { return try(ctx, client) })
	})
}

func (n *MongoNode) withClient(ctx context.Context, use preparation) error {
	client, err := n.connect()
	if err != nil {
		return err
	}
	defer func() { _ = client.Disconnect(ctx) }() // Its work is done either way.
	return use(ctx, client)
}

// Command runs a command on one of the node's databases, with every right.
func (n *MongoNode) Command(ctx context.Context, database string, command bson.D) (reply bson.Raw, err error) {
	err = n.withClient(ctx, func(ctx context.Context, client *mongo.Client) error {
		reply, err = client.Database(database).RunCommand(ctx, command).Raw()
		return err
	})
	return reply, err
}

// ReplicaSet is a MongoDB replica set with quick elections.
type ReplicaSet struct {
	Name    string
	Members []*MongoNode
	// URI names every member, the database "orderfeed" and a user with every right. A shard has none.
	URI string
}

// StartReplicaSet returns once one of three members is primary and the others follow it.
func StartReplicaSet(ctx context.Context, cfg MongoConfig) (*ReplicaSet, error) {
	secrets := newClusterSecrets()
	set, err := startSet(ctx, cfg, name, secrets, 3)
	if err != nil {
		return nil, err
	}
	set.URI = mongoURI(secrets.password, name, addressesOf(set.Members)...) + "&replicaSet=" + name
	if err := set.addUser(ctx, secrets.password); err != nil {
		set.Kill()
		return nil, err
	}
	return set, nil
}

func startSet(
	ctx context.Context, cfg MongoConfig, setName string, secrets clusterSecrets, size int, args ...string,
) (*ReplicaSet, error) {
	cfg.Dir = filepath.Join(cfg.Dir, setName)
	// Frequent checkpoints leave a killed member little to replay. The oplog's default size is 5% of the free disk.
	args = append(args, "--replSet", setName, "--syncdelay", "5", "--oplogSize", "512")
	members, err := startNodes(ctx, cfg, "mongod", secrets, size, args...)
	if err != nil {
		return nil, err
	}
	set := &ReplicaSet{Name: setName, Members: members}
	var hosts []bson.M
	for i, address := range addressesOf(members) {
		hosts = append(hosts, bson.M{"_id": i, "host": address})
	}
	err = members[0].retry(ctx, func(ctx context.Context, client *mongo.Client) error {
		return initiate(ctx, client, bson.M{"_id": setName, "members": hosts, "settings": quickElections})
	})
	if err == nil {
		err = set.AwaitMembers(ctx)
	}
	if err != nil {
		set.Kill()
		return nil, fmt.Errorf("start replica set %s: %w", setName, err)
	}
	return set, nil
}

// AwaitMembers waits until every member is primary or secondary.
func (r *ReplicaSet) AwaitMembers(ctx context.Context) error {
	for _, member := range r.Members {
		err := member.retry(ctx, func(ctx context.Context, client *mongo.Client) error {
			is, err := askRole(ctx, client)
			if err == nil && !is.Primary && !is.Secondary {
				return errors.New("not yet caught up")
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Primary waits until a member is primary, and returns it.
func (r *ReplicaSet) Primary(ctx context.Context) (primary *MongoNode, err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	err = poll(ctx, func(ctx context.Context) error {
		for _, primary = range r.Members {
			if primary.leads(ctx) {
				return nil
			}
		}
		time.Sleep(50 * time.Millisecond) // Signing in costs the members more than the poll's usual pause allows for.
		return errors.New("no member is primary")
	})
	return primary, err
}

func (n *MongoNode) leads(ctx context.Context) bool {
	select {
	case <-n.current().exited:
		return false
	default:
	}
	var is role
	err := n.withClient(ctx, func(ctx context.Context, client *mongo.Client) (err error) {
		is, err = askRole(ctx, client)
		return err
	})
	return err == nil && is.Primary
}

// onPrimary repeats try, on whichever member is primary, until it succeeds.
func (r *ReplicaSet) onPrimary(ctx context.Context, try preparation) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return poll(ctx, func(ctx context.Context) error {
		primary, err := r.Primary(ctx)
		if err != nil {
			return err
		}
		return primary.withClient(ctx, try)
	})
}

func (r *ReplicaSet) addUser(ctx context.Context, password string) error {
	return r.onPrimary(ctx, func(ctx context.Context, client *mongo.Client) error { return ensureUser(ctx, client, password) })
}

// StepDown makes the primary give up its role at once, whether or not another member has caught up.
func (r *ReplicaSet) StepDown(ctx context.Context) error {
	return r.onPrimary(ctx, func(ctx context.Context, client *mongo.Client) error {
		return client.Database("admin").RunCommand(ctx, bson.D{
			{Key: "replSetStepDown", Value: 1}, {Key: "secondaryCatchUpPeriodSecs", Value: 0}, {Key: "force", Value: true},
		}).Err()
	})
}

// Kill ends every member.
func (r *ReplicaSet) Kill() { killNodes(r.Members) }

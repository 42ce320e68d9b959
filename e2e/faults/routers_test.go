package faults

import (
	"crypto/rand"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// testTwoRouters runs two servers that each know one mongos. The second may only read and write its database. Tenant
// ash is on the database's primary shard, and birch's orders are on the other.
func testTwoRouters(t *testing.T, cluster *localstack.ShardedCluster) {
	const database = "routers"
	d := apptest.DeployOn(t, cluster.URI(database, cluster.Routers[0]), teststack.NATS(t).URL, teststack.Bucket(t))
	d.Config.Export.PartOrders = 50
	privileged, first := d.Config.Database, d.Serve(app.All)
	for _, name := range shardedCollections {
		apptest.Must(t, cluster.MoveRange(t.Context(), d.DB().Collection(name), "birch/"))
	}
	password := rand.Text()
	command(t, cluster.Routers[1], "admin", bson.D{
		{Key: "createUser", Value: "plain"}, {Key: "pwd", Value: password},
		{Key: "roles", Value: []bson.M{{"role": "readWrite", "db": database}}},
	})
	uri, err := url.Parse(cluster.URI(database, cluster.Routers[1]))
	apptest.Must(t, err)
	uri.User = url.UserPassword("plain", password)
	d.Config.MongoURI = uri.String()
	plain, second := d.Config.Database, d.Serve(app.All)
	ash, birch := first.Caller("ash"), first.Caller("birch")

	t.Run("EachSeesWhatTheOtherAcknowledged", func(t *testing.T) {
		testReadsAcrossRouters(t, ash.SDK, ash.At(second).SDK)
		testReadsAcrossRouters(t, birch.SDK, birch.At(second).SDK)
	})
	t.Run("AnAbandonedTransactionIsEnded", func(t *testing.T) {
		setTransactionLifetime(t, cluster, 3600)
		defer setTransactionLifetime(t, cluster, 60)
		birch.Seed(1)
		testAbandonedTransaction(t, privileged, birch)
		testAbandonedTransaction(t, plain, birch.At(second))
	})
	t.Run("ATenantsQueriesGoOnlyToItsShard", func(t *testing.T) {
		ashShards, birchShards := shardsAsked(t, cluster, ash), shardsAsked(t, cluster, birch)
		if len(ashShards) != 1 || len(birchShards) != 1 || ashShards[0] == birchShards[0] {
			t.Errorf("ash's queries go to %v and birch's to %v", ashShards, birchShards)
		}
	})
}

func testReadsAcrossRouters(t *testing.T, writer, reader *client.Client) {
	ctx := t.Context()
	// Each is the reader's first call after the write, and tells whether it saw the order.
	reads := map[string]func(contract.Order, contract.HeadState) (bool, error){
		"GET": func(order contract.Order, _ contract.HeadState) (bool, error) {
			_, err := reader.GetOrder(ctx, order.ID)
			return true, err
		},
		"PATCH": func(order contract.Order, _ contract.HeadState) (bool, error) {
			_, err := reader.PatchOrder(ctx, order.ID, client.OrderPatch{Note: client.Set("seen")})
			return true, err
		},
		"list": func(order contract.Order, _ contract.HeadState) (bool, error) {
			page, err := reader.ListOrders(ctx, client.OrderQuery{IDs: []string{order.ID}})
			return len(page.Items) == 1, err
		},
		"digest": func(_ contract.Order, before contract.HeadState) (bool, error) {
			head, err := reader.OrderDigest(ctx)
			return head.Sequence > before.Sequence, err
		},
		"feed": func(_ contract.Order, before contract.HeadState) (bool, error) {
			batch, err := reader.ListChanges(ctx, client.FeedQuery{Cursor: before.FeedCursor})
			return len(batch.Events) == 1, err
		},
		"export": func(_ contract.Order, before contract.HeadState) (bool, error) {
			export, err := reader.CreateExport(ctx, contract.ExportRequest{})
			return export.Sequence > before.Sequence, err
		},
	}
	for name, read := range reads {
		for range 5 {
			before, err := writer.OrderDigest(ctx)
			apptest.Must(t, err)
			order, err := writer.CreateOrder(ctx, plainOrder)
			apptest.Must(t, err)
			if seen, err := read(order, before); !seen || err != nil {
				t.Errorf("the %s missed a write through the other router (error: %v)", name, err)
				break
			}
		}
	}
}

func setTransactionLifetime(t *testing.T, cluster *localstack.ShardedCluster, seconds int) {
	for _, shard := range cluster.Shards {
		for _, member := range shard.Members {
			command(t, member, "admin", bson.D{{Key: "setParameter", Value: 1}, {Key: "transactionLifetimeLimitSeconds", Value: seconds}})
		}
	}
}

// testAbandonedTransaction holds the tenant's head as an instance would that died in the middle of a write.
func testAbandonedTransaction(t *testing.T, database app.Database, c *apptest.Caller) {
	ctx := t.Context()
	db, err := database.Connect(ctx)
	apptest.Must(t, err)
	defer func() { apptest.Must(t, db.Client().Disconnect(ctx)) }()
	session, err := db.Client().StartSession()
	apptest.Must(t, err)
	defer session.EndSession(ctx)
	apptest.Must(t, session.StartTransaction())
	_, err = db.Collection("order_heads").UpdateByID(mongo.NewSessionContext(ctx, session), c.Tenant, bson.M{"$inc": bson.M{"seq": 1}})
	apptest.Must(t, err)

	_, err = c.SDK.CreateOrder(ctx, plainOrder)
	apptest.Must(t, err)
	if session.CommitTransaction(ctx) == nil {
		t.Error("the abandoned transaction could still commit")
	}
}

// shardsAsked lists, exports and reads the feed of a tenant. It names each shard whose profiler saw one of the queries,
// or that explain gives for one.
func shardsAsked(t *testing.T, cluster *localstack.ShardedCluster, c *apptest.Caller) []string {
	ctx, db := t.Context(), c.DB()
	ids := c.Seed(120)
	start := c.Head().FeedCursor
	apptest.Must(t, c.SDK.DeleteOrder(ctx, ids[0]))
	primaries := map[string]*localstack.MongoNode{}
	for _, shard := range cluster.Shards {
		primary, err := shard.Primary(ctx)
		apptest.Must(t, err)
		primaries[shard.Name] = primary
		// The profiler's usual 1 MB can roll over while it is read.
		command(t, primary, db.Name(), bson.D{
			{Key: "create", Value: "system.profile"}, {Key: "capped", Value: true}, {Key: "size", Value: 64 << 20},
		})
		command(t, primary, db.Name(), bson.D{{Key: "profile", Value: 2}})
	}
	for _, request := range []contract.ExportRequest{{AsOf: start}, {Since: start}, {Filter: contract.ExportFilter{Status: "PAID"}}} {
		export, err := c.SDK.CreateExport(ctx, request)
		apptest.Must(t, err)
		_, err = c.SDK.WaitExport(ctx, export.ID)
		apptest.Must(t, err)
	}
	for _, path := range []string{
		"orders", "orders?sort=-createdAt&includeDeleted=true", "orders?status=PAID", "orders?customerId=c", "orders?externalId=x",
		"orders?email=a@example.com", "orders?reference=r",
		"orders?ids=" + ids[1] + "," + ids[2], "orders?updatedSince=2020-01-01", "orders?consistency=snapshot", "changes?cursor=" + start,
	} {
		route, err := url.Parse("/v1/" + path)
		apptest.Must(t, err)
		apptest.Must(t, c.SDK.Do(ctx, "GET", route.Path, route.Query(), nil, nil))
	}

	asked := map[string]bool{}
	for shard, primary := range primaries {
		for _, query := range profiledQueries(t, primary, db.Name(), c.Tenant) {
			asked[shard] = true
			var explained struct {
				QueryPlanner struct {
					WinningPlan struct {
						Shards []struct {
							ShardName string `bson:"shardName"`
						}
					} `bson:"winningPlan"`
				} `bson:"queryPlanner"`
			}
			explain := bson.D{{Key: "explain", Value: query}, {Key: "verbosity", Value: "queryPlanner"}}
			apptest.Must(t, db.RunCommand(ctx, explain).Decode(&explained))
			planned := explained.QueryPlanner.WinningPlan.Shards
			if len(planned) == 0 {
				t.Fatalf("explain names no shard for %v", query)
			}
			for _, plan := range planned {
				asked[plan.ShardName] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(asked))
}

// profiledQueries stops a shard's profiler, and returns the queries for the tenant's orders that it saw.
func profiledQueries(t *testing.T, node *localstack.MongoNode, database, tenant string) (queries []bson.D) {
	command(t, node, database, bson.D{{Key: "profile", Value: 0}})
	var profile struct {
		Cursor struct {
			FirstBatch []struct {
				Command struct {
					Find   string
					Filter bson.Raw
				}
			} `bson:"firstBatch"`
		}
	}
	filter := bson.M{"command.find": bson.M{"$in": shardedCollections}}
	reply := command(t, node, database, bson.D{
		{Key: "find", Value: "system.profile"}, {Key: "filter", Value: filter}, {Key: "batchSize", Value: 10_000},
	})
	apptest.Must(t, bson.Unmarshal(reply, &profile))
	for _, entry := range profile.Cursor.FirstBatch {
		// The relay reads for several tenants at once, with $or.
		if query := entry.Command; strings.Contains(query.Filter.String(), tenant) && query.Filter.Lookup("$or").IsZero() {
			queries = append(queries, bson.D{{Key: "find", Value: query.Find}, {Key: "filter", Value: query.Filter}})
		}
	}
	return queries
}

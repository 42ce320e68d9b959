package app_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestInstancesThatRaceOnAnEmptyDatabaseShareOneIdentity(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	servers := make([]*apptest.Server, 6)
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() { servers[i] = deployment.Serve(app.All) })
	}
	starting.Wait()
	if t.Failed() {
		return
	}
	first := servers[0].Caller("shop")
	first.Seed(2)
	cursor := *apptest.Decode[contract.Page[contract.Order]](first.Get("/v1/orders?limit=1")).Page.NextCursor
	for _, server := range servers {
		first.At(server).Get("/v1/orders?cursor=" + cursor).Want(200)
	}
}

func TestABadSettingIsRefusedByNameWithoutItsSecret(t *testing.T) {
	t.Parallel()
	good := apptest.NewDeployment(t)
	good.Serve("notify").Stop()
	wrongPassword, err := url.Parse(good.Config.MongoURI)
	apptest.Must(t, err)
	wrongPassword.User = url.UserPassword("orderfeed", "HIDDEN")
	mongo := func(uri string) func(*app.Config) { return func(c *app.Config) { c.MongoURI = uri } }
	for name, mistakes := range map[string][]func(*app.Config){
		"ORDERFEED_MONGO_URI": {
			mongo(""), mongo(wrongPassword.String()), mongo("mongodb://shop:HIDDEN/orders"),
			mongo("mongodb://shop:%HIDDEN@127.0.0.1/orders"),
			mongo("mongodb://shop:a@HIDDEN@127.0.0.1/orders"), mongo("mongodb://shop:HIDDEN@127.0.0.1"),
			mongo("postgres://shop:HIDDEN@127.0.0.1/orders"),
		},
		"ORDERFEED_NATS_URL":    {func(c *app.Config) { c.NATSURL = "nats://shop:%HIDDEN@127.0.0.1" }},
		"ORDERFEED_S3_ENDPOINT": {func(c *app.Config) { c.S3.Endpoint = "http://shop:HIDDEN@127.0.0.1" }},
		"ORDERFEED_SECRET": {
			func(c *app.Config) { c.Secret = "HIDDEN" },
			func(c *app.Config) { c.Secret = strings.Repeat("HIDDEN", 6) },
		},
		"ORDERFEED_PUBLIC_URL":  {func(c *app.Config) { c.PublicURL = "shop.test" }},
		"ORDERFEED_LOG_LEVEL":   {func(c *app.Config) { c.Operations.LogLevel = "loud" }},
		"ORDERFEED_DRAIN_DELAY": {func(c *app.Config) { c.Operations.DrainDelay = -time.Second }},
		"ORDERFEED_PROFILING":   {func(c *app.Config) { c.Operations.Profiling = true }},
	} {
		for _, mistake := range mistakes {
			config, log := good.Config, &apptest.Journal{}
			mistake(&config)
			_, err := app.New(t.Context(), config, log.Logger(), app.All)
			text := fmt.Sprint(err)
			if !strings.Contains(text, name) || strings.Contains(text, "%HI") || strings.Contains(text, "HIDDEN") || log.String() != "" {
				t.Errorf("want an error that names %s at once and holds no secret; got %v after %q", name, err, log)
			}
		}
	}
}

func TestAStandaloneMongoDBIsRefused(t *testing.T) {
	t.Parallel()
	program, err := localstack.FindProgram(t.Context(), "mongod", t.Output())
	apptest.Must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	free.Close()
	mongod := exec.CommandContext(t.Context(), program, "--dbpath", t.TempDir(), "--nounixsocket",
		"--bind_ip", "127.0.0.1", "--port", strconv.Itoa(free.Addr().(*net.TCPAddr).Port))
	apptest.Must(t, mongod.Start())
	t.Cleanup(func() { _ = mongod.Wait() })

	config := apptest.NewDeployment(t).Config
	config.MongoURI, config.Operations.StartupWait = "mongodb://"+free.Addr().String()+"/orders", time.Minute
	_, err = app.New(t.Context(), config, new(apptest.Journal).Logger(), "orders")
	if err == nil || !strings.Contains(err.Error(), "ORDERFEED_MONGO_URI names a standalone") {
		t.Fatalf("got %v", err)
	}
}

func TestStartUpWaitsForMongoDBButNotForEver(t *testing.T) {
	t.Parallel()
	deployment, mongo := apptest.NewDeployment(t), teststack.OwnMongo(t)
	config := deployment.Config
	config.MongoURI, config.Operations.StartupWait = mongo.URI, time.Millisecond
	apptest.Must(t, mongo.Stop())
	_, err := app.New(t.Context(), config, new(apptest.Journal).Logger(), "notify")
	if err == nil || !strings.Contains(err.Error(), "ORDERFEED_MONGO_URI") {
		t.Fatalf("got %v", err)
	}

	config.Operations.StartupWait = 2 * time.Minute
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	log, ended := &apptest.Journal{}, make(chan error, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		server, err := app.New(ctx, config, log.Logger(), "notify")
		if err == nil {
			err = server.Run(ctx, listener)
		}
		listener.Close()
		ended <- err
	}()
	log.Await(t, "waiting for MongoDB")
	apptest.Must(t, mongo.Start(t.Context()))
	awaitReadiness(t, &apptest.Server{URL: "http://" + listener.Addr().String()}, 200, "ok")
	stop()
	apptest.Must(t, <-ended)
}

func TestCursorsAndWebhookSecretsOutliveARotationOfTheServersSecret(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	old, before := deployment.Config, deployment.Serve(app.All).Caller("shop")
	before.Seed(2)
	cursor := *apptest.Decode[contract.Page[contract.Order]](before.Get("/v1/orders?limit=1")).Page.NextCursor
	secret := string(before.Get("/v1/callback-secret").Want(200).Body)

	deployment.Config.Secret = strings.Repeat("new", 11)
	for _, deployment.Config.PreviousSecret = range []string{old.Secret, ""} {
		after := before.At(deployment.Serve(app.All))
		after.Get("/v1/orders?cursor=" + cursor).Want(200)
		if got := string(after.Get("/v1/callback-secret").Want(200).Body); got != secret {
			t.Fatalf("the callback secret changed from %s to %s", secret, got)
		}
	}
	_, err := app.New(t.Context(), old, new(apptest.Journal).Logger(), "notify")
	if err == nil || !strings.Contains(err.Error(), "ORDERFEED_SECRET") {
		t.Fatalf("the retired secret gave %v", err)
	}
}

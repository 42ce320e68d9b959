package app_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestReadinessFollowsTheStoresThatAServiceNeeds(t *testing.T) {
	t.Parallel()
	deployment, mongo := apptest.NewDeployment(t), teststack.OwnMongo(t)
	s3, bucket := teststack.OwnS3(t)
	deployment.Config.MongoURI, deployment.Config.S3 = mongo.URI, bucket
	orders, export := deployment.Serve("orders"), deployment.Serve("export")
	awaitReadiness(t, export, 200, "ok")

	apptest.Must(t, deployment.NATS.Stop())
	s3.Kill()
	awaitReadiness(t, export, 503, "S3")
	awaitReadiness(t, orders, 200, "ok")
	orders.Caller("shop").Create()

	apptest.Must(t, s3.Start(t.Context()))
	mongo.Kill()
	awaitReadiness(t, orders, 503, "MongoDB")
	if status, _ := fetch(t, http.MethodGet, orders.URL+"/healthz"); status != 200 {
		t.Fatalf("/healthz gave %d, which would have the process restarted for MongoDB's fault", status)
	}
	apptest.Must(t, mongo.Start(t.Context()))
	awaitReadiness(t, orders, 200, "ok")
	awaitReadiness(t, export, 200, "ok")
}

func TestAStoppingServerTurnsUnreadyAndFinishesItsRequests(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	deployment.Config.Operations.DrainDelay = 5 * time.Second
	api := deployment.Serve("orders").Caller("shop")
	address, body := strings.TrimPrefix(api.URL, "http://"), apptest.OrderJSON()
	slow, err := net.Dial("tcp", address)
	apptest.Must(t, err)
	defer slow.Close()
	fmt.Fprintf(slow, "POST /v1/orders HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n",
		api.Key, len(body))

	go api.Stop()
	awaitReadiness(t, api.Server, 503, "shutting down")
	api.Get("/v1/me").Want(200)
	teststack.Eventually(t, "the listener to close", func() bool {
		connection, err := net.Dial("tcp", address)
		if err == nil {
			connection.Close()
		}
		return err != nil
	})
	fmt.Fprint(slow, body)
	response, err := http.ReadResponse(bufio.NewReader(slow), nil)
	apptest.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		t.Fatalf("the request under way got %s", response.Status)
	}
}

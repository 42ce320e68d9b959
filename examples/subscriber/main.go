// Subscriber keeps the status of one tenant's orders in a file, from a durable NATS consumer. It starts from an export,
// skips repeats, fills gaps over HTTP and reloads when its history is gone. With `orderfeed dev` running:
//
//	set -a; . .orderfeed/env; set +a; go run ./examples/subscriber statuses.json
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/pkg/client"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if !errors.Is(err, context.Canceled) {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	natsURL := os.Getenv("ORDERFEED_NATS_SUBSCRIBER_URL")
	if len(os.Args) != 2 || natsURL == "" {
		return errors.New("usage: subscriber FILE, " +
			"with ORDERFEED_URL, ORDERFEED_API_KEY and ORDERFEED_NATS_SUBSCRIBER_URL set")
	}
	api, err := client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY"))
	if err != nil {
		return err
	}
	conn, err := nats.Connect(natsURL, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	s := &subscriber{api: api, js: js, path: os.Args[1], log: log.Default()}
	for {
		err := s.follow(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		log.Printf("starting again from the file: %v", err)
		time.Sleep(time.Second)
	}
}

// Record runs a released binary on new local stores, uses every feature that stores something, and saves the stores
// and the answers as a fixture for the upgrade test. Run it once for each release:
//
//	go run ./e2e/upgrade/record PATH/TO/orderfeed e2e/upgrade/testdata/VERSION.zip
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/orderfeed/orderfeed/e2e/upgrade/fixture"
)

const timeLimit = 3 * time.Minute

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: record BINARY FIXTURE.zip")
		os.Exit(2)
	}
	if err := record(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

// recorder builds a Recording, one step after another.
type recorder struct {
	fixture.Recording
	*stores
	binary string
	// dir collects the fixture's files.
	dir string
	// api calls the server that is running, and kill ends that.
	api  fixture.API
	kill func()
	// orders has each tenant's order ids, deleted ones too.
	orders map[string][]string
	// reads are the lists to walk at the end.
	reads []fixture.Request
}

func record(binary, path string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	scratch, err := os.MkdirTemp("", "orderfeed-record-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	r := &recorder{
		Recording: fixture.Recording{Secret: rand.Text() + rand.Text(), Keys: map[string]string{}},
		stores:    &stores{}, binary: binary, dir: filepath.Join(scratch, "fixture"),
		kill: func() {}, orders: map[string][]string{},
	}
	if err := os.Mkdir(r.dir, 0o700); err != nil {
		return err
	}
	defer func() {
		r.kill()
		err = errors.Join(err, r.stores.stop())
	}()
	if err := r.stores.start(ctx, scratch); err != nil {
		return err
	}
	steps := []func(context.Context) error{
		r.serve("all"), r.createKeys, r.createOrders, r.syncReplica, r.changeOrders, r.finishExports, r.sendWebhooks,
		r.awaitRelay,
		// Without the notify service, the notice of an export's end stays in the database.
		r.serve("export"), r.leaveExportUnannounced, r.leaveExportUnfinished,
		// Without NATS, the last changes are left for the next release to publish.
		r.stopNATS, r.serve("orders"), r.changeOrdersAgain, r.readOrders,
		r.copyStores,
	}
	for i, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return fixture.Save(path, r.dir, r.Recording)
}

// Bench times Orderfeed beside a baseline, in one run on one machine, and prints the ratios.
//
//	go run ./bench export
//
// It builds the real binary and runs it on the stores of `orderfeed dev`. Run it from the checkout, on an idle machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// scenario measures one thing and reports it.
type scenario struct {
	about string
	run   func(context.Context, *rig) error
	// ownBuildOnly marks a scenario that writes to the database with this checkout's code, so --binary cannot work.
	ownBuildOnly bool
}

// scenarios is filled by each scenario's file.
var scenarios = map[string]scenario{}

// children are the baselines that run as processes of their own, as the servers that they are compared with do.
var children = map[string]func(context.Context) error{}

const childVariable = "ORDERFEED_BENCH_CHILD"

type flags struct {
	Scenarios  []string      `arg:"" help:"What to run: ${scenarios}"`
	Orders     int           `default:"1000000" help:"How many orders the large scenarios use."`
	Duration   time.Duration `default:"6s" help:"How long each steady load runs."`
	Dir        string        `help:"Keep the stores in this folder, so that the next run finds the seeded orders."`
	NoRelay    bool          `help:"Keep the seeded orders out of NATS, which halves the disk space that they need."`
	Binary     string        `type:"existingfile" help:"Time this orderfeed binary, such as a release, not the checkout."`
	Basic      bool          `help:"Use orders without email, tax, charges, payments or shipments, as the first release needs."`
	FromBinary string        `type:"existingfile" help:"An earlier build: migration upgrades from it, and sync-catchup times it."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	run := runScenarios
	if child := os.Getenv(childVariable); child != "" {
		run = children[child]
	}
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runScenarios(ctx context.Context) (err error) {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(scenarios)) {
		fmt.Fprintf(&list, "\n\n%s: %s", name, scenarios[name].about)
	}
	var chosen flags
	kong.Parse(&chosen, kong.Name("bench"), kong.Vars{"scenarios": list.String()})
	basicOrders = chosen.Basic
	for _, name := range chosen.Scenarios {
		if _, known := scenarios[name]; !known {
			return fmt.Errorf("there is no scenario %q; these are:%s", name, list.String())
		}
		if chosen.Binary != "" && scenarios[name].ownBuildOnly {
			return fmt.Errorf("%s cannot take --binary, as it writes this checkout's records to the database", name)
		}
	}
	r, err := startRig(ctx, chosen)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.stop()) }()
	for _, name := range chosen.Scenarios {
		fmt.Printf("\n%s: %s\n", name, scenarios[name].about)
		err := scenarios[name].run(ctx, r)
		r.cleanUp()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

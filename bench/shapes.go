package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func init() {
	scenarios["shapes"] = scenario{
		about: "every way in and out, on data of several shapes, in microseconds an order",
		run:   runShapes,
	}
}

// shape is a kind of data. It gets --orders divided by its share, so that all shapes have about the same bytes.
type shape struct {
	name    string
	share   int
	reshape func(*rand.Rand, *contract.Order)
	// deleteHalf removes every second order before the reads.
	deleteHalf bool
}

var shapes = []shape{
	{name: "usual", share: 10},
	{name: "26 items", share: 40, reshape: func(random *rand.Rand, order *contract.Order) {
		items := 1 + int(random.ExpFloat64()*23)
		if random.IntN(400) == 0 {
			items = 1114
		}
		withItems(random, order, items)
	}},
	{name: "30 refunds", share: 40, reshape: func(random *rand.Rand, order *contract.Order) {
		withRefunds(random, order, 30)
	}},
	{name: "non-ASCII", share: 20, reshape: retext([]string{"注文", "お届け", "שלום", "Привет", "Çağrı", "🎁", "—"})},
	{name: "escapes", share: 20, reshape: retext([]string{`"`, `\`, "\n", "\t", "\x01", "\u2028", "a"})},
	{name: "half deleted", share: 10, deleteHalf: true},
}

func retext(pieces []string) func(*rand.Rand, *contract.Order) {
	return func(random *rand.Rand, order *contract.Order) {
		text := func(length int) string {
			var joined strings.Builder
			for range length {
				joined.WriteString(pieces[random.IntN(len(pieces))])
			}
			return joined.String()
		}
		order.Note = text(100)
		for i := range order.Items {
			order.Items[i].Name = text(10)
		}
	}
}

func runShapes(ctx context.Context, r *rig) error {
	var names []string
	columns := make([][]string, len(shapes))
	for i, shape := range shapes {
		names = []string{""}
		columns[i] = []string{shape.name}
		err := shape.measure(ctx, r, func(what string, each time.Duration) {
			names = append(names, what)
			columns[i] = append(columns[i], fmt.Sprintf("%.1f", float64(each)/float64(time.Microsecond)))
		})
		r.cleanUp()
		if err != nil {
			return fmt.Errorf("%s: %w", shape.name, err)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	for row, name := range names {
		for _, column := range columns {
			name += "\t" + column[row]
		}
		fmt.Fprintln(table, name+"\t")
	}
	return table.Flush()
}

func (s shape) measure(ctx context.Context, r *rig, report func(what string, each time.Duration)) error {
	d, all, err := serving(ctx, r.empty, "all")
	if err != nil {
		return err
	}
	js, err := d.jetStream(d.nats.URL)
	if err != nil {
		return err
	}
	live := r.Orders / s.share
	events := live
	var ids []string
	took, err := timed(func() (err error) {
		ids, err = s.load(ctx, all.sdk, live)
		return err
	})
	if err != nil {
		return err
	}
	report("SDK batches", took/time.Duration(live))
	if s.deleteHalf {
		if err := deleteEverySecond(ctx, all.sdk, ids); err != nil {
			return err
		}
		live, events = live-live/2, events+live/2
	}
	if _, err := awaitMessages(ctx, js, contract.StreamName, events); err != nil {
		return err
	}
	return timeReaders(ctx, d, all, func(what string, run reading) { report(what, run.took/time.Duration(run.count)) })
}

func (s shape) load(ctx context.Context, sdk *client.Client, count int) (ids []string, err error) {
	random := rand.New(rand.NewPCG(3, 0))
	return seedWith(ctx, sdk, count, func(order *contract.Order) {
		if s.reshape != nil {
			s.reshape(random, order)
		}
	})
}

func deleteEverySecond(ctx context.Context, sdk *client.Client, ids []string) error {
	var deleters errgroup.Group
	deleters.SetLimit(64)
	for i := 1; i < len(ids); i += 2 {
		deleters.Go(func() error { return sdk.DeleteOrder(ctx, ids[i]) })
	}
	return deleters.Wait()
}

package integrity

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// maxNamed bounds a report, even if every order was changed.
	maxNamed = 1000
	// sequencesAtOnce is how many index keys one query counts.
	sequencesAtOnce = 1_000_000
)

// Report is what Check found in one tenant.
type Report struct {
	Tenant string `json:"tenant"`
	// Committed is what the head says, and Stored what the live orders add up to.
	Committed Sums `json:"committed"`
	Stored    Sums `json:"stored"`
	// Changed are the orders whose content or lookup keys are not what was committed. An earlier version is named as
	// ID/VERSION.
	Changed Names `json:"changed"`
	// Unreadable are those of them that are not orders any more.
	Unreadable Names `json:"unreadable"`
	// Faults are all that is wrong, in sentences. A sound tenant has none.
	Faults []string `json:"faults"`
}

// Sums are the count and both digests of a set of orders.
type Sums struct {
	contract.State
	ContentDigest contract.Digest `json:"contentDigest"`
}

// Names counts orders, and lists the first of them.
type Names struct {
	Count int64    `json:"count"`
	First []string `json:"first,omitempty"`
}

func (n *Names) add(version codec.Version) {
	n.Count++
	if len(n.First) < maxNamed {
		id, number, earlier := strings.Cut(strings.TrimPrefix(string(version.Key()), version.Tenant()+"/"), "/")
		if earlier {
			id += "/" + strings.TrimLeft(number, "0")
		}
		n.First = append(n.First, id)
	}
}

func (r *Report) addFault(format string, args ...any) {
	r.Faults = append(r.Faults, fmt.Sprintf(format, args...))
}

// Tenants lists all that have a head or an order.
func Tenants(ctx context.Context, store *orderstore.Store) (tenants []string, err error) {
	long, cancel := mongodb.LongCall(ctx)
	defer cancel()
	if err := store.Live.Distinct(long, "tenant", bson.M{}).Decode(&tenants); err != nil {
		return nil, fmt.Errorf("list the tenants that have orders: %w", err)
	}
	heads, err := store.Heads(ctx)
	for _, head := range heads {
		tenants = append(tenants, head.Tenant)
	}
	return slices.Compact(slices.Sorted(slices.Values(tenants))), err
}

// Check reads all of a tenant's orders and their history, and compares them with what was committed. Writes may go on.
func Check(ctx context.Context, store *orderstore.Store, tenant string) (Report, error) {
	c := &checker{store: store, Report: Report{Tenant: tenant, Faults: []string{}}}
	if err := c.run(ctx); err != nil {
		return c.Report, fmt.Errorf("check tenant %s: %w", tenant, err)
	}
	if c.Changed.Count > 0 {
		c.addFault("Versions that were changed from outside: %d.", c.Changed.Count)
	}
	if c.undone > 0 {
		c.addFault("Versions in the history that are not older than their order: %d.", c.undone)
	}
	return c.Report, nil
}

type checker struct {
	Report
	store  *orderstore.Store
	undone int
}

func (c *checker) run(ctx context.Context) error {
	head, err := c.store.Head(ctx, c.Tenant)
	if err != nil && !errors.Is(err, orderstore.ErrDamagedHead) {
		return err
	}
	for _, collection := range c.store.Collections() {
		if err := c.findChanged(ctx, collection); err != nil {
			return err
		}
	}
	if err != nil {
		c.addFault("The tenant's head document was changed from outside.")
		return nil
	}
	if err := c.addUp(ctx, head); err != nil {
		return err
	}
	return c.countEvents(ctx, head)
}

func (c *checker) findChanged(ctx context.Context, collection *mongo.Collection) error {
	for after := ""; ; {
		versions, more, err := readAfter(ctx, collection, c.Tenant, after)
		for _, version := range versions {
			after = string(version.Key())
			_, changed := version.Content()
			sealed, unreadable := version.Resealed()
			if changed != nil || unreadable != nil || !version.SameLookup(sealed) {
				c.Changed.add(version)
			}
			if unreadable != nil {
				c.Unreadable.add(version)
			}
		}
		if err == nil && collection == c.store.History {
			var undone []codec.Version
			undone, err = undoneVersions(ctx, c.store, versions)
			c.undone += len(undone)
		}
		if err != nil || !more {
			return err
		}
	}
}

// addUp sums the orders as they stood at the head, from their JSON.
func (c *checker) addUp(ctx context.Context, head orderstore.Head) error {
	c.Committed = Sums{head.State(), head.ContentDigest()}
	reader, query := search.New(c.store), search.Query{Tenant: c.Tenant, At: new(head.Position())}
	for more := true; more; {
		listing, err := reader.List(ctx, query, batchVersions)
		if err != nil {
			return err
		}
		for _, version := range listing.Versions {
			query.After = search.Key{ID: string(version.ID())}
			c.Stored.Count++
			if sealed, err := version.Resealed(); err == nil {
				c.Stored.Digest += sealed.Digest()
				c.Stored.ContentDigest += sealed.SealedContent()
			}
		}
		more = listing.More
	}
	if c.Stored.State != c.Committed.State {
		c.addFault("It has %d orders with digest %s, but %d with digest %s were committed.",
			c.Stored.Count, c.Stored.Digest, c.Committed.Count, c.Committed.Digest)
	}
	if c.Stored.ContentDigest != c.Committed.ContentDigest {
		c.addFault("Its content digest is %s, but %s was committed.", c.Stored.ContentDigest, c.Committed.ContentDigest)
	}
	return nil
}

// countEvents checks that the feed has one version for each of its sequences, and none beyond the head.
func (c *checker) countEvents(ctx context.Context, start orderstore.Head) error {
	for from := start.Floor.Sequence; from <= start.Sequence; from += sequencesAtOnce {
		var found, wanted int64
		err := c.store.Snapshot(ctx, c.Tenant, func(ctx context.Context, head orderstore.Head) error {
			after, through := max(from, head.Floor.Sequence), from+sequencesAtOnce
			if through > start.Sequence {
				through = math.MaxInt64
			}
			found, wanted = 0, max(0, min(through, head.Sequence)-after)
			filter := bson.M{"tenant": c.Tenant, "seq": bson.M{"$gt": after, "$lte": through}}
			for _, collection := range c.store.Collections() {
				count, err := collection.CountDocuments(ctx, filter, options.Count().SetHint(orderstore.SequenceIndex))
				if err != nil {
					return fmt.Errorf("count the events: %w", err)
				}
				found += count
			}
			return nil
		})
		if err != nil {
			return err
		}
		if found != wanted {
			c.addFault("After sequence %d its feed has %d versions where %d were committed.", from, found, wanted)
			break
		}
	}
	return nil
}

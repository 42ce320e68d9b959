package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/erasure"
	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

const (
	// A relay that keeps up needs a few milliseconds for an erasure's own events. It gets that long before the erasure
	// is postponed.
	catchUpTries = 10
	catchUpPause = 20 * time.Millisecond
	// scanBytes bounds the messages that a scan has in memory.
	scanBytes = 4 << 20
)

// CleanStream is the erasure.Cleaner of the stream. It overwrites and removes each message with the orders' personal data.
//
// It first waits until the relay has published the erasure's own events. The relay cannot then have an old version on its
// way, and the tenant's last message, by which the relay finds its place, is never one to remove.
func (r *Relay) CleanStream(ctx context.Context, batch *erasure.Batch) error {
	stream, err := r.broker.js.Stream(ctx, contract.StreamName)
	if err != nil {
		return fmt.Errorf("open the stream: %w", err)
	}
	c := &streamCleaning{Relay: r, stream: stream, batch: batch}
	published, err := c.readPublished(ctx)
	for try := 0; err == nil && published < batch.Through() && try < catchUpTries; try++ {
		background.Sleep(ctx, catchUpPause)
		published, err = c.readPublished(ctx)
	}
	if err != nil {
		return err
	}
	batch.Postpone(func(e erasure.Erasure) string {
		if published < e.Through {
			return "The relay has not yet copied the erasure's events to the NATS stream."
		}
		return ""
	})
	if len(batch.Erasures) == 0 || c.search.last.sequence == 0 {
		return nil
	}
	if err := c.removeRetained(ctx); err != nil {
		return err
	}
	return c.removeOlder(ctx)
}

// streamCleaning is the work on one batch of erasures.
type streamCleaning struct {
	*Relay
	stream jetstream.Stream
	batch  *erasure.Batch
	head   orderstore.Head
	search tenantMessages
}

// readPublished returns the sequence up to which the relay is done with the tenant's present history, or -1.
func (c *streamCleaning) readPublished(ctx context.Context) (int64, error) {
	tenant := c.batch.Tenant
	note, err := c.notes.of(ctx, tenant)
	if err != nil {
		return 0, err
	}
	last, err := lastRelayed(ctx, c.broker, tenant, note.StreamSequence)
	if err != nil {
		return 0, fmt.Errorf("read the tenant's last message: %w", err)
	}
	c.head, err = c.store.Head(ctx, tenant)
	if err != nil {
		return 0, err
	}
	c.search = tenantMessages{broker: c.broker, tenant: tenant, epoch: c.head.Epoch.ID, last: last}
	position, found := last.position(tenant)
	if !found && note.Stream != c.stream.CachedInfo().Config.Metadata[metadataID] {
		// This stream has had none of the tenant's events, and gets only those after the floor.
		return c.head.Floor.Sequence, nil
	} else if !found {
		position = note.Position
	}
	err = c.store.CheckHistory(ctx, c.head, position)
	if contract.HasCode(err, contract.CodeCursorExpired) {
		return -1, nil
	}
	return position.Sequence, err
}

// removeRetained removes the messages of the versions that the history still has, and finds each by its sequence.
func (c *streamCleaning) removeRetained(ctx context.Context) error {
	for orders, err := range c.batch.Orders(ctx) {
		if err != nil {
			return err
		}
		var sequences []int64
		for _, order := range orders {
			err := c.batch.ReplacedVersions(ctx, order, func(version codec.Version) error {
				if version.Sequence() > c.head.Floor.Sequence {
					sequences = append(sequences, version.Sequence())
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		// NATS loads a whole block of messages to read one, so neighbours go one after another.
		slices.Sort(sequences)
		for _, sequence := range sequences {
			message, err := c.search.from(ctx, sequence)
			if err == nil && c.search.rank(message) == sequence {
				err = c.removeIfPersonal(ctx, message.sequence, message.data)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// removeOlder reads the messages from before the floor, whose versions MongoDB may no longer have. There are such
// messages after a reset, and when the stream was filled later than its events happened.
func (c *streamCleaning) removeOlder(ctx context.Context) error {
	// The floor may have passed a version while removeRetained ran.
	head, err := c.store.Head(ctx, c.batch.Tenant)
	if err != nil {
		return err
	}
	end, err := c.search.from(ctx, head.Floor.Sequence+1)
	if err != nil {
		return err
	}
	first, err := c.search.next(ctx, 1)
	if err != nil || first.sequence >= end.sequence {
		return err
	}
	isCovered, err := c.coveredTest(ctx)
	if err != nil {
		return err
	}
	consumer, err := c.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{c.search.subjects()}, InactiveThreshold: time.Minute, MaxResetAttempts: 1,
	})
	if err != nil {
		return fmt.Errorf("create a consumer of the older messages: %w", err)
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(scanBytes))
	if err != nil {
		return fmt.Errorf("ask for the older messages: %w", err)
	}
	defer messages.Stop()
	for ctx.Err() == nil {
		message, err := messages.Next(jetstream.NextMaxWait(brokerTimeout))
		if err != nil {
			return fmt.Errorf("read the older messages: %w", err)
		}
		about, err := message.Metadata()
		if err != nil || about.Sequence.Stream >= end.sequence {
			return err
		}
		if isCovered(message.Data()) {
			if err := c.removeIfPersonal(ctx, about.Sequence.Stream, message.Data()); err != nil {
				return err
			}
		}
		background.Alive(ctx)
	}
	return ctx.Err()
}

// coveredTest makes a test of whether an event is of one of the batch's orders, or has a value that it was asked to erase.
func (c *streamCleaning) coveredTest(ctx context.Context) (func(event []byte) bool, error) {
	ids := map[string]bool{}
	for orders, err := range c.batch.Orders(ctx) {
		if err != nil {
			return nil, err
		}
		for _, order := range orders {
			ids[order.ID()] = true
		}
	}
	return func(message []byte) bool {
		var event struct {
			Data struct{ ID, CustomerID, Email string }
		}
		if json.Unmarshal(message, &event) != nil {
			return false // Somebody else has published it.
		}
		return ids[event.Data.ID] || c.batch.Names(event.Data.CustomerID, event.Data.Email)
	}, nil
}

// removeIfPersonal leaves a tombstone, and a message that was made after its version had been rewritten.
func (c *streamCleaning) removeIfPersonal(ctx context.Context, sequence uint64, message []byte) error {
	background.Alive(ctx)
	var event struct{ Data contract.Order }
	if json.Unmarshal(message, &event) == nil && !schema.HasPersonalData(&event.Data) {
		return nil
	}
	if err := c.stream.SecureDeleteMsg(ctx, sequence); err != nil {
		return fmt.Errorf("remove message %d from the stream: %w", sequence, err)
	}
	return nil
}

package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	formatHeader    = "Orderfeed-Format"
	cloudEventsJSON = "application/cloudevents+json"

	// NATS reports progress after flowMessages. A batch may run flowReports of those ahead, which is all of a round.
	flowMessages, flowReports = 500, 8
)

var errStreamChanged = errors.New("the stream no longer ends where the relay left it")

// chain appends to the stream from one known end, in JetStream's fast batches, one at a time. Each message names the
// stream sequence before it, and NATS drops the rest of a batch once it refuses one. So after a loss, a rival's message
// or any other fault, nothing more is stored, and the chain is of no more use.
//
// Nats-Expected-Last-Msg-Id must not be used for this. Each NATS server checks it against its own memory, which catching up
// does not refresh, so a server that was away would silently drop every later message.
type chain struct {
	broker *broker
	stream jetstream.Stream
	// opened is the stream as the chain found it.
	opened *jetstream.StreamInfo
	// token ends each message's id. NATS passes over a known id and goes on with the batch, so no id may come twice.
	token string
	// end is the last message sent. Its id is empty if the chain found that message gone.
	end stored
	// outcome gets the result of the batch that was sent. It is nil from confirm to the next send.
	outcome chan error
	checked time.Time
}

func openChain(ctx context.Context, broker *broker) (*chain, error) {
	c := &chain{broker: broker, token: "." + rand.Text()[:12], checked: time.Now()}
	var err error
	c.stream, err = broker.ensureStream(ctx)
	if err != nil {
		return nil, err
	}
	c.opened, err = c.stream.Info(ctx, jetstream.WithSubjectFilter(allSubjects))
	if err != nil {
		return nil, err
	}
	if c.opened.State.Msgs > 0 {
		c.end, err = broker.find(ctx, lookup{Sequence: c.opened.State.LastSeq})
		if err != nil {
			return nil, err
		}
	}
	c.end.sequence = c.opened.State.LastSeq
	return c, nil
}

// streamID tells this stream from any other that had its name.
func (c *chain) streamID() string { return c.opened.Config.Metadata[metadataID] }

// position reads the tenant's position after a message from its id. A message that no relay sent has none.
func (m stored) position(tenant string) (orderstore.Position, bool) {
	cursor, _, _ := strings.Cut(m.id, ".")
	position, err := orderstore.ParseCursor(tenant, cursor)
	return position, err == nil
}

// delivery is a run of one tenant's events, and its progress once they are stored.
type delivery struct {
	events []changes.Event
	after  progress
}

// send publishes the deliveries as one batch without waiting, and notes in each where it ends in the stream. The batch
// before must have been confirmed.
func (c *chain) send(ctx context.Context, deliveries []delivery) error {
	// While this instance was frozen, the stream may have been lost and rebuilt to the very same length.
	if time.Since(c.checked) > leaderTerm/2 {
		if err := c.check(ctx); err != nil {
			return err
		}
	}
	after := c.end.sequence
	for d, delivery := range deliveries {
		last := delivery.events[len(delivery.events)-1]
		c.end = stored{sequence: c.end.sequence + uint64(len(delivery.events)), id: string(last.Cursor) + c.token}
		deliveries[d].after.Stream, deliveries[d].after.StreamSequence = c.streamID(), c.end.sequence
	}
	if len(deliveries) > 0 {
		outcome, end := make(chan error, 1), c.end.sequence
		c.outcome = outcome
		go func() { outcome <- c.publish(ctx, deliveries, after, end) }()
	}
	return nil
}

// publish stores the deliveries under the stream sequences from after to end.
func (c *chain) publish(ctx context.Context, deliveries []delivery, after, end uint64) (err error) {
	defer background.Recover(&err)
	// A refusal in the middle of a batch comes to the handler, and the next call only says that the batch has ended.
	refusals := make(chan error, 1)
	batch, err := jetstreamext.NewFastPublisher(c.broker.js,
		jetstreamext.FastPublishFlowControl{Flow: flowMessages, MaxOutstandingAcks: flowReports, AckTimeout: brokerTimeout},
		jetstreamext.WithFastPublisherErrorHandler(func(refusal error) {
			select {
			case refusals <- refusal:
			default:
			}
		}))
	if err != nil {
		return err
	}
	var ack *jetstreamext.BatchAck
	for message := range c.messages(deliveries, after) {
		after++
		if after == end {
			ack, err = batch.CommitMsg(ctx, message)
		} else {
			_, err = batch.AddMsg(message)
		}
		if err != nil {
			break
		}
	}
	select {
	case err = <-refusals:
	default:
	}
	if err == nil && ack.Sequence != end {
		return errors.New("NATS stored only part of a batch")
	}
	return err
}

// messages yields each event as the message that follows a stream sequence. It uses one message again and again.
func (c *chain) messages(deliveries []delivery, after uint64) iter.Seq[*nats.Msg] {
	id, expected := []string{""}, []string{""}
	message := &nats.Msg{Header: nats.Header{
		"Content-Type": {cloudEventsJSON}, formatHeader: {formatVersion},
		jetstream.MsgIDHeader: id, jetstream.ExpectedLastSeqHeader: expected,
	}}
	return func(yield func(*nats.Msg) bool) {
		for _, delivery := range deliveries {
			for _, event := range delivery.events {
				id[0], expected[0] = string(event.Cursor)+c.token, strconv.FormatUint(after, 10)
				message.Subject, message.Data = contract.Subject(delivery.after.Tenant, event.Type), event.JSON
				if !yield(message) {
					return
				}
				after++
			}
		}
	}
}

// confirm returns nil once the stream has stored all that was sent.
func (c *chain) confirm() error {
	if c.outcome == nil {
		return nil
	}
	err := <-c.outcome
	c.outcome = nil
	if err != nil {
		return fmt.Errorf("store events in NATS: %w", err)
	}
	return nil
}

// check finds what an idle relay would not notice: that the stream lost messages or was replaced. All that was sent
// must have been confirmed.
func (c *chain) check(ctx context.Context) error {
	c.checked = time.Now()
	info, err := c.stream.Info(ctx)
	if err != nil {
		return err
	}
	if info.Config.Metadata[metadataID] != c.streamID() || info.State.LastSeq != c.end.sequence {
		return errStreamChanged
	}
	if info.State.Msgs == 0 || c.end.id == "" {
		return nil
	}
	last, err := c.broker.find(ctx, lookup{Sequence: c.end.sequence})
	if err == nil && last.id != c.end.id {
		return errStreamChanged
	}
	return err
}

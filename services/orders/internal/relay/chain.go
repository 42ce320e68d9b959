package relay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	formatHeader    = "Orderfeed-Format"
	cloudEventsJSON = "application/cloudevents+json"

	// A message of a fast batch has the reply subject INBOX.BATCH.FLOW.GAPS.NUMBER.OPERATION.$FI. This is the FLOW and
	// GAPS part: report progress every 500 messages, and end the batch at the first one that is missing or refused.
	batchMode                            = ".500.fail."
	batchStart, batchAppend, batchCommit = ".0.$FI", ".1.$FI", ".2.$FI"
)

var errStreamChanged = errors.New("the stream no longer ends where the relay left it")

// chain appends to the stream from one known end, in JetStream's fast batches, one at a time. Each message names the
// stream sequence before it, and NATS drops the rest of a batch once it refuses one. So after a loss, a rival's message
// or any other fault, nothing more is stored, and the chain is of no more use.
//
// Nats-Expected-Last-Msg-Id must not be used for this. Each replica checks it against its own memory, which catching up
// does not refresh, so a replica that was away would silently drop every later message.
type chain struct {
	broker *broker
	stream jetstream.Stream
	// opened is the stream as the chain found it.
	opened *jetstream.StreamInfo
	// token ends each message's id. NATS passes over a known id and goes on with the batch, so no id may come twice.
	token   string
	inbox   string
	answers *nats.Subscription
	// end is the last message sent. Its id is empty if the chain found that message gone.
	end stored
	// unconfirmed is true from send to confirm.
	unconfirmed bool
	checked     time.Time
}

func openChain(ctx context.Context, broker *broker) (*chain, error) {
	c := &chain{broker: broker, token: "." + rand.Text()[:12], inbox: broker.conn.NewInbox(), checked: time.Now()}
	var err error
	if c.stream, err = broker.ensureStream(ctx); err != nil {
		return nil, err
	}
	if c.opened, err = c.stream.Info(ctx, jetstream.WithSubjectFilter(allSubjects)); err != nil {
		return nil, err
	}
	if c.opened.State.Msgs > 0 {
		if c.end, err = broker.find(ctx, lookup{Sequence: c.opened.State.LastSeq}); err != nil {
			return nil, err
		}
	}
	c.end.sequence = c.opened.State.LastSeq
	c.answers, err = broker.conn.SubscribeSync(c.inbox + ".>")
	return c, err
}

func (c *chain) close() { _ = c.answers.Unsubscribe() } // It fails only once the connection is closed.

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
	// While this process was frozen, the stream may have been lost and rebuilt to the very same length.
	if time.Since(c.checked) > leaderTerm/2 {
		if err := c.check(ctx); err != nil {
			return err
		}
	}
	id, expected := []string{""}, []string{""}
	message := &nats.Msg{Header: nats.Header{
		"Content-Type": {cloudEventsJSON}, formatHeader: {formatVersion},
		jetstream.MsgIDHeader: id, jetstream.ExpectedLastSeqHeader: expected,
	}}
	before := c.end.sequence
	replyStart := c.inbox + c.token + strconv.FormatUint(before, 10) + batchMode
	for d, delivery := range deliveries {
		for e, event := range delivery.events {
			operation := batchAppend
			if d == len(deliveries)-1 && e == len(delivery.events)-1 {
				operation = batchCommit
			} else if d == 0 && e == 0 {
				operation = batchStart
			}
			id[0], expected[0] = string(event.Cursor)+c.token, strconv.FormatUint(c.end.sequence, 10)
			c.end = stored{sequence: c.end.sequence + 1, id: id[0]}
			c.unconfirmed = true
			message.Subject, message.Data = contract.Subject(delivery.after.Tenant, event.Type), event.JSON
			message.Reply = replyStart + strconv.FormatUint(c.end.sequence-before, 10) + operation
			if err := c.broker.conn.PublishMsg(message); err != nil {
				return err
			}
		}
		deliveries[d].after.Stream, deliveries[d].after.StreamSequence = c.streamID(), c.end.sequence
	}
	return nil
}

// confirm returns nil once the stream has stored all that was sent.
func (c *chain) confirm(ctx context.Context) error {
	for c.unconfirmed {
		waiting, cancel := context.WithTimeout(ctx, brokerTimeout)
		reply, err := c.answers.NextMsgWithContext(waiting)
		cancel()
		if err != nil {
			return fmt.Errorf("wait for NATS to store events: %w", err)
		}
		var answer struct {
			Type     string              `json:"type"`
			Sequence uint64              `json:"seq"`
			Error    *jetstream.APIError `json:"error"`
		}
		switch err := json.Unmarshal(reply.Data, &answer); {
		case err != nil:
			return err
		case answer.Error != nil:
			return fmt.Errorf("NATS refused an event: %w", answer.Error)
		case answer.Type == "" && answer.Sequence == c.end.sequence:
			c.unconfirmed = false
		case answer.Type != "ack":
			return errors.New("NATS stored only part of a batch")
		}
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
	if err == nil && last != c.end {
		return errStreamChanged
	}
	return err
}

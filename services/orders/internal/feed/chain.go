package feed

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	formatHeader    = "Orderfeed-Format"
	cloudEventsJSON = "application/cloudevents+json"
)

var errStreamChanged = errors.New("the stream no longer ends where the relay left it")

// chain appends to the stream from one known end. Each message names the sequence and id of the one before it, so NATS
// stores it only if that one is still the last. After a loss, a rival's message or any other fault, all the rest is
// refused, and the chain is of no more use.
//
// An id is the event's cursor and the chain's own token. Without the token, a rival that stored the same event at the
// same sequence, after other events than this chain's, would let this chain's next message in.
type chain struct {
	broker *broker
	stream jetstream.Stream
	// opened is the stream as the chain found it.
	opened *jetstream.StreamInfo
	token  string
	// end is the last message sent. Its id is empty if that is gone from the stream, as NATS may forget it then.
	end stored
}

func openChain(ctx context.Context, broker *broker) (*chain, error) {
	stream, err := broker.ensureStream(ctx)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(allSubjects))
	if err != nil {
		return nil, err
	}
	c := &chain{broker: broker, stream: stream, opened: info, token: "." + rand.Text()[:12]}
	if info.State.Msgs > 0 {
		c.end, err = broker.find(ctx, lookup{Sequence: info.State.LastSeq})
	}
	c.end.sequence = info.State.LastSeq
	return c, err
}

// streamID tells this stream from any other that had its name.
func (c *chain) streamID() string { return c.opened.Config.Metadata[metadataID] }

// position reads the tenant's position after a message from its id. A message that no relay sent has none.
func (m stored) position(tenant string) (orderstore.Position, bool) {
	cursor, _, _ := strings.Cut(m.id, ".")
	position, err := orderstore.ParseCursor(tenant, cursor)
	return position, err == nil
}

// receipt holds the answers that NATS owes for some messages.
type receipt []jetstream.PubAckFuture

// delivery is a run of one tenant's events, and its progress once they are stored.
type delivery struct {
	events []event
	after  progress
}

// send publishes the deliveries without waiting, and notes in each where it ends in the stream.
//
// It asks for two answers only. That to the last message vouches for all before it. That to the first gives the real
// cause of a refusal that persists, as the refused message opens the next chain.
func (c *chain) send(deliveries []delivery) (answers receipt, err error) {
	message := newMessage()
	for d, delivery := range deliveries {
		for e, event := range delivery.events {
			answered := d == 0 && e == 0 || d == len(deliveries)-1 && e == len(delivery.events)-1
			id := event.cursor + c.token
			message.Subject, message.Data = contract.Subject(delivery.after.Tenant, event.kind), event.json
			message.Header[jetstream.MsgIDHeader][0] = id
			message.Header[jetstream.ExpectedLastMsgIDHeader][0] = c.end.id
			message.Header[jetstream.ExpectedLastSeqHeader][0] = strconv.FormatUint(c.end.sequence, 10)
			if answered {
				var answer jetstream.PubAckFuture
				answer, err = c.broker.js.PublishMsgAsync(message)
				// The library keeps the message.
				answers, message = append(answers, answer), newMessage()
			} else {
				err = c.broker.conn.PublishMsg(message)
			}
			if err != nil {
				return nil, err
			}
			c.end = stored{sequence: c.end.sequence + 1, id: id}
		}
		deliveries[d].after.Stream, deliveries[d].after.StreamSequence = c.streamID(), c.end.sequence
	}
	return answers, nil
}

func newMessage() *nats.Msg {
	return &nats.Msg{Header: nats.Header{
		"Content-Type": {cloudEventsJSON}, formatHeader: {formatVersion},
		jetstream.MsgIDHeader: {""}, jetstream.ExpectedLastMsgIDHeader: {""}, jetstream.ExpectedLastSeqHeader: {""},
	}}
}

// wait returns nil once the stream has stored every message of the receipt.
func (r receipt) wait(ctx context.Context) error {
	for _, answer := range r {
		select {
		case <-answer.Ok():
		case err := <-answer.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// check finds what an idle relay would not notice: that the stream lost messages or was replaced. Every receipt must
// have been waited for.
func (c *chain) check(ctx context.Context) error {
	info, err := c.stream.Info(ctx)
	if err != nil {
		return err
	}
	if info.Config.Metadata[metadataID] != c.streamID() || info.State.LastSeq != c.end.sequence {
		return errStreamChanged
	}
	if info.State.Msgs == 0 || c.end.id == "" {
		c.end.id = ""
		return nil
	}
	last, err := c.broker.find(ctx, lookup{Sequence: c.end.sequence})
	if err == nil && last != c.end {
		return errStreamChanged
	}
	return err
}

package relay

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/internal/changes"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// JetStream's error codes, from the server's errors.json.
const (
	codeAccountFull      jetstream.ErrorCode = 10002
	codeTooFewPeers      jetstream.ErrorCode = 10005
	codeServerFull       jetstream.ErrorCode = 10023
	codeUnknownSetting   jetstream.ErrorCode = 10025
	codeNoJetStream      jetstream.ErrorCode = 10039
	codeNoStorageLeft    jetstream.ErrorCode = 10047
	codeNotClustered     jetstream.ErrorCode = 10074
	codeMaxBytesRequired jetstream.ErrorCode = 10113
	codeMaxBytesTooLarge jetstream.ErrorCode = 10122
)

// headerBytes is more than a message's headers take, which count toward its size.
const headerBytes = 512

// largestMessage is an order at its limits, with the fields that the server sets, its envelope and its headers.
const largestMessage = contract.MaxOrderBytes + contract.MaxEntryBytes + 4<<10

func codeOf(err error) jetstream.ErrorCode {
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.ErrorCode
	}
	return 0
}

// explain adds to an error of NATS the setting that would end it.
func (b *broker) explain(err error) error {
	// Without a connection, the library's calls blame its buffer.
	if !b.conn.IsConnected() {
		return fmt.Errorf("no connection to NATS at ORDERFEED_NATS_URL: %w", cmp.Or(b.conn.LastError(), nats.ErrNoServers))
	}
	switch code := codeOf(err); {
	case code == codeMaxBytesRequired:
		return fmt.Errorf("%w; set ORDERFEED_STREAM_MAX_BYTES", err)
	case code == codeAccountFull, code == codeServerFull, code == codeNoStorageLeft, code == codeMaxBytesTooLarge:
		return fmt.Errorf("%w; set ORDERFEED_STREAM_MAX_BYTES below the storage that NATS has for the account, "+
			"so that the stream drops its oldest events, or give NATS more (max_file_store)", err)
	case code == codeTooFewPeers, code == codeNotClustered:
		return fmt.Errorf("%w; set ORDERFEED_STREAM_REPLICAS to no more than the servers that have room", err)
	case code == codeNoJetStream, errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return fmt.Errorf("%w; the account in ORDERFEED_NATS_URL needs JetStream", err)
	}
	return err
}

// checkSize fails, naming the setting, if NATS would refuse a message of that many bytes.
func (c *chain) checkSize(size int) error {
	setting, limit := "the NATS server's max_payload", c.broker.conn.MaxPayload()
	if own := int64(c.opened.Config.MaxMsgSize); own > 0 && own < limit {
		setting, limit = "the stream's max_msg_size", own
	}
	if int64(size) > limit {
		return fmt.Errorf("%s is %d bytes, too small for an event of %d; raise it to 1MB", setting, limit, size)
	}
	return nil
}

// fitting returns the events before the first that NATS would refuse, and fails if there are none. Sending that one
// would stop every tenant, and leaving it out would leave a gap.
func (c *chain) fitting(events []changes.Event) ([]changes.Event, error) {
	if c.checkSize(largestMessage) == nil {
		return events, nil
	}
	for i, event := range events {
		if err := c.checkSize(len(event.JSON) + headerBytes); err != nil && i == 0 {
			return nil, err
		} else if err != nil {
			return events[:i], nil
		}
	}
	return events, nil
}

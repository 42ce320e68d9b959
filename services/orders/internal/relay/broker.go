package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// inboxPrefix keeps replies away from _INBOX, which subscribers may read.
	inboxPrefix = "_ORDERFEED_INBOX"
	// brokerTimeout is how long NATS may take to answer before the relay starts over.
	brokerTimeout = 5 * time.Second
	allSubjects   = contract.SubjectPrefix + ">"

	// formatVersion is that of the stream and its messages.
	formatVersion = "1"
	// The stream's metadata holds its format, and a random id that tells it from a lost stream of the same name.
	metadataFormat = "orderfeed.format"
	metadataID     = "orderfeed.id"
)

// broker is the connection to NATS, and the stream's settings.
type broker struct {
	config Config
	conn   *nats.Conn
	js     jetstream.JetStream
}

// dialBroker fails only on bad settings. It keeps trying to connect, for ever.
func dialBroker(config Config, urls string, log *slog.Logger) (*broker, error) {
	if strings.Trim(urls, ", ") == "" {
		return nil, errors.New("ORDERFEED_NATS_URL is not set; `orderfeed dev` runs everything with no settings")
	}
	options := []nats.Option{
		nats.Name("orderfeed"), nats.CustomInboxPrefix(inboxPrefix),
		nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(brokerTimeout), nats.FlusherTimeout(brokerTimeout),
		// What could not be sent is read again from MongoDB, not kept.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reported an error", "error", err) }),
	}
	if config.NATSCredentials != "" {
		options = append(options, nats.UserCredentials(config.NATSCredentials))
	}
	if config.NATSCA != "" {
		options = append(options, nats.RootCAs(config.NATSCA))
	}
	if config.NATSCert != "" {
		options = append(options, nats.ClientCert(config.NATSCert, config.NATSKey))
	}
	conn, err := nats.Connect(urls, options...)
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		return nil, errors.New("ORDERFEED_NATS_URL is not a list of URLs such as nats://USER:PASSWORD@HOST:4222; " +
			"percent-encode the password")
	} else if err != nil {
		return nil, fmt.Errorf("NATS settings: %w", err)
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(brokerTimeout))
	return &broker{config: config, conn: conn, js: js}, err
}

// lookup names one stored message: by its sequence, as the first on a subject from that sequence, or as a subject's last.
type lookup struct {
	Sequence uint64 `json:"seq,omitempty"`
	NextOn   string `json:"next_by_subj,omitempty"`
	LastOn   string `json:"last_by_subj,omitempty"`
}

// stored is a message in the stream. Its sequence is 0 if there is none.
type stored struct {
	sequence uint64
	id       string
	time     time.Time
	data     []byte
}

// find asks the stream's leader. The library would ask any NATS server, perhaps one that lags, if the operator allows that.
func (b *broker) find(ctx context.Context, wanted lookup) (stored, error) {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	request, _ := json.Marshal(wanted) // It holds a number and strings.
	reply, err := b.conn.RequestWithContext(ctx, jetstream.DefaultAPIPrefix+"STREAM.MSG.GET."+contract.StreamName, request)
	if err != nil {
		return stored{}, err
	}
	var answer struct {
		Error   *jetstream.APIError `json:"error"`
		Message struct {
			Sequence uint64    `json:"seq"`
			Header   []byte    `json:"hdrs"`
			Time     time.Time `json:"time"`
			Data     []byte    `json:"data"`
		} `json:"message"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return stored{}, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return stored{}, answer.Error
	}
	header, _ := nats.DecodeHeadersMsg(answer.Message.Header) // A message without headers has no id.
	message := answer.Message
	return stored{sequence: message.Sequence, id: header.Get(jetstream.MsgIDHeader), time: message.Time, data: message.Data}, nil
}

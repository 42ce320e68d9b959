package relay

import (
	"errors"
	"time"
)

// Config holds the settings of the feed and its NATS stream.
type Config struct {
	Retention      time.Duration `name:"feed-retention" env:"ORDERFEED_FEED_RETENTION" default:"840h" help:"How long events, replaced versions and tombstones are kept, in MongoDB and in the NATS stream."`
	StreamReplicas int           `name:"stream-replicas" env:"ORDERFEED_STREAM_REPLICAS" placeholder:"N" help:"Copies of the NATS stream. By default a new stream gets 3 on a cluster and otherwise 1."`
	StreamMaxBytes int64         `name:"stream-max-bytes" env:"ORDERFEED_STREAM_MAX_BYTES" placeholder:"N" help:"Size at which the NATS stream drops its oldest events, which HTTP still serves. By default a new stream has no limit."`

	NATSCredentials string `name:"nats-creds" env:"ORDERFEED_NATS_CREDS" placeholder:"FILE" help:"NATS credentials file, with a user JWT and its seed."`
	NATSCA          string `name:"nats-ca" env:"ORDERFEED_NATS_CA" placeholder:"FILE" help:"PEM certificates to trust for NATS, in place of the system's."`
	NATSCert        string `name:"nats-cert" env:"ORDERFEED_NATS_CERT" placeholder:"FILE" help:"PEM client certificate for NATS."`
	NATSKey         string `name:"nats-key" env:"ORDERFEED_NATS_KEY" placeholder:"FILE" help:"PEM key of that certificate."`
}

func (c Config) check() error {
	switch {
	case c.Retention < time.Second:
		return errors.New("ORDERFEED_FEED_RETENTION must be 1s or more")
	case c.StreamReplicas < 0 || c.StreamReplicas > 5:
		return errors.New("ORDERFEED_STREAM_REPLICAS must be from 1 to 5")
	case c.StreamMaxBytes != 0 && c.StreamMaxBytes < 1<<20:
		return errors.New("ORDERFEED_STREAM_MAX_BYTES must be 1048576 or more, to hold the largest event")
	case (c.NATSCert == "") != (c.NATSKey == ""):
		return errors.New("ORDERFEED_NATS_CERT and ORDERFEED_NATS_KEY must be set together")
	}
	return nil
}

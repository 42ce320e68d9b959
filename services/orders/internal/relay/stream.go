package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// ensureStream creates the stream, or brings in line those of its settings that Orderfeed owns.
func (b *broker) ensureStream(ctx context.Context) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, contract.StreamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return b.createStream(ctx)
	} else if err != nil {
		return nil, fmt.Errorf("read the stream's settings: %w", err)
	}
	found := stream.CachedInfo().Config
	if format := cmp.Or(found.Metadata[metadataFormat], formatVersion); format != formatVersion {
		return nil, fmt.Errorf("the stream %s has format %s, which needs a later release", found.Name, format)
	}
	if found.Retention != jetstream.LimitsPolicy {
		return nil, fmt.Errorf("the stream %s has %s retention and needs limits; delete it to have it rebuilt", found.Name, found.Retention)
	}
	if wanted := b.withOwnSettings(found); !reflect.DeepEqual(wanted, found) {
		return b.checked(b.js.UpdateStream(ctx, wanted))
	}
	return stream, nil
}

func (b *broker) createStream(ctx context.Context) (jetstream.Stream, error) {
	// The chain keeps repeats out, so NATS need not remember ids.
	fresh := jetstream.StreamConfig{Name: contract.StreamName, Storage: jetstream.FileStorage, Replicas: 3, Duplicates: time.Second}
	// No stream reaches this limit. With any such limit NATS uses files of 4 MB and not 8, and it writes a whole file
	// anew for each message that an erasure removes.
	fresh.MaxMsgsPerSubject = 1e15
	stream, err := b.js.CreateStream(ctx, b.withOwnSettings(fresh))
	// Only the refusal tells a single server from a cluster: a leaf node has a cluster's name too.
	if codeOf(err) == codeNotClustered {
		fresh.Replicas = 1
		stream, err = b.js.CreateStream(ctx, b.withOwnSettings(fresh))
	}
	return b.checked(stream, err)
}

// checked fails on a server without fast batches, which either refuses the setting or ignores it.
func (b *broker) checked(stream jetstream.Stream, err error) (jetstream.Stream, error) {
	if codeOf(err) == codeUnknownSetting || err == nil && !stream.CachedInfo().Config.AllowBatchPublish {
		return nil, fmt.Errorf("ORDERFEED_NATS_URL names NATS %s, and 2.14 or later is needed", b.conn.ConnectedServerVersion())
	} else if err != nil {
		return nil, fmt.Errorf("set up the stream: %w", err)
	}
	return stream, nil
}

func (b *broker) withOwnSettings(stream jetstream.StreamConfig) jetstream.StreamConfig {
	ours := func(subject string) bool { return strings.HasPrefix(subject, contract.SubjectPrefix) }
	if !slices.Contains(stream.Subjects, allSubjects) {
		stream.Subjects = append(slices.DeleteFunc(slices.Clone(stream.Subjects), ours), allSubjects)
	}
	stream.AllowBatchPublish = true
	stream.MaxAge = b.config.Retention
	stream.Duplicates = min(stream.Duplicates, b.config.Retention)
	stream.Replicas = cmp.Or(b.config.StreamReplicas, stream.Replicas)
	stream.MaxBytes = cmp.Or(b.config.StreamMaxBytes, stream.MaxBytes)
	metadata := map[string]string{metadataFormat: formatVersion, metadataID: rand.Text()}
	maps.Copy(metadata, stream.Metadata)
	stream.Metadata = metadata
	return stream
}

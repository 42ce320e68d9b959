package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

type subscriber struct {
	api  *client.Client
	js   jetstream.JetStream
	path string
	log  *log.Logger
	held *statuses
}

// follow keeps the file up to date until something fails. It may be called again.
func (s *subscriber) follow(ctx context.Context) error {
	me, err := s.api.Me(ctx)
	if err != nil {
		return err
	}
	// The consumer comes first, so that it gets whatever happens after the catching up.
	consumer, err := s.js.CreateOrUpdateConsumer(ctx, contract.StreamName, jetstream.ConsumerConfig{
		Durable: "statuses-" + me.Tenant, FilterSubject: contract.SubjectPrefix + me.Tenant + ".>",
		DeliverPolicy: jetstream.DeliverNewPolicy, AckPolicy: jetstream.AckAllPolicy,
	})
	if err != nil {
		return err
	}
	s.held, err = readStatuses(s.path)
	if err != nil {
		return err
	}
	if err := s.catchUp(ctx); err != nil {
		return err
	}
	if err := s.held.save(s.path); err != nil {
		return err
	}
	for ctx.Err() == nil {
		if err := s.takeBatch(ctx, consumer); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// takeBatch acknowledges messages only once their effect is saved.
func (s *subscriber) takeBatch(ctx context.Context, consumer jetstream.Consumer) error {
	batch, err := consumer.Fetch(500, jetstream.FetchMaxWait(time.Second))
	if err != nil {
		return err
	}
	var last jetstream.Msg
	for last = range batch.Messages() {
		if err := s.take(ctx, last.Data()); err != nil {
			return err
		}
	}
	if last == nil {
		// Silence may also mean that the consumer was lost with its stream.
		_, err := consumer.Info(ctx)
		return errors.Join(batch.Error(), err)
	}
	if err := s.held.save(s.path); err != nil {
		return err
	}
	return last.Ack()
}

func (s *subscriber) take(ctx context.Context, message []byte) error {
	var event contract.Event
	if err := json.Unmarshal(message, &event); err != nil {
		return err
	}
	if event.Type == contract.EventFeedReset {
		return s.reload(ctx)
	}
	if repeat := event.Sequence <= s.held.Sequence; repeat {
		return nil
	}
	err := s.held.apply(event)
	if errors.Is(err, errOutOfStep) {
		s.log.Printf("gap between %d and %d: reading over HTTP", s.held.Sequence, event.Sequence)
		return s.catchUp(ctx)
	}
	return err
}

// catchUp reads all that is missing over HTTP, or reloads if it is gone.
func (s *subscriber) catchUp(ctx context.Context) error {
	if s.held == nil {
		return s.reload(ctx)
	}
	for event, err := range s.api.Changes(ctx, client.FeedQuery{Cursor: s.held.Cursor}) {
		if err == nil {
			err = s.held.apply(event)
		}
		if contract.HasCode(err, contract.CodeCursorExpired) || errors.Is(err, errOutOfStep) {
			return s.reload(ctx)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// reload replaces everything with a new export, once that is whole.
func (s *subscriber) reload(ctx context.Context) error {
	export, err := s.api.CreateExport(ctx, contract.ExportRequest{Fields: []string{"status"}})
	if err != nil {
		return err
	}
	fresh := &statuses{
		Format: fileFormat, Cursor: export.FeedCursor, Sequence: contract.Sequence(export.Sequence),
		Orders: map[string]row{},
	}
	for order, err := range s.api.ExportRecords(ctx, export.ID) {
		if err != nil {
			return err
		}
		fresh.put(order)
	}
	s.held = fresh
	s.log.Printf("loaded %d orders at sequence %d", len(fresh.Orders), fresh.Sequence)
	return nil
}

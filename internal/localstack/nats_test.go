package localstack_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	events  = 3
	subject = contract.SubjectPrefix + "dev.order.created"
)

func connect(t *testing.T, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, append(options, nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	check(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	check(t, err)
	return js
}

// filledStream returns the service's view of a stream with a few events, and the subscriber's URL.
func filledStream(t *testing.T) (jetstream.Stream, string) {
	t.Helper()
	server := teststack.NATS(t)
	service := connect(t, server.URL, nats.CustomInboxPrefix("_ORDERFEED_INBOX"))
	stream, err := service.CreateStream(t.Context(), jetstream.StreamConfig{
		Name: contract.StreamName, Subjects: []string{contract.SubjectPrefix + ">"},
	})
	check(t, err)
	for i := range events {
		_, err := service.Publish(t.Context(), subject, fmt.Append(nil, i))
		check(t, err)
	}
	return stream, server.SubscriberURL
}

func TestASubscriberReadsWithEveryKindOfConsumer(t *testing.T) {
	t.Parallel()
	_, url := filledStream(t)
	ctx, subscriber := t.Context(), connect(t, url)
	_, err := subscriber.AccountInfo(ctx)
	check(t, err)
	stream, err := subscriber.Stream(ctx, contract.StreamName)
	check(t, err)
	_, err = stream.GetLastMsgForSubject(ctx, subject)
	check(t, err)

	durable, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: "billing", FilterSubject: contract.SubjectPrefix + "dev.>",
	})
	check(t, err)
	ordered, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{})
	check(t, err)
	for _, consumer := range []jetstream.Consumer{durable, ordered} {
		messages, err := consumer.Messages()
		check(t, err)
		for i := range events {
			message, err := messages.Next(jetstream.NextMaxWait(time.Minute))
			check(t, err)
			if message.Subject() != subject || string(message.Data()) != fmt.Sprint(i) {
				t.Fatalf("event %d is %q on %s", i, message.Data(), message.Subject())
			}
			if consumer == durable {
				check(t, message.DoubleAck(ctx))
			}
		}
		messages.Stop()
	}
	if info, err := durable.Info(ctx); err != nil || info.AckFloor.Stream != events {
		t.Errorf("acknowledgements did not count: %+v (%v)", info, err)
	}
	check(t, stream.DeleteConsumer(ctx, "billing"))

	legacy, err := subscriber.Conn().JetStream(nats.MaxWait(time.Minute))
	check(t, err)
	for _, kind := range []nats.SubOpt{nats.OrderedConsumer(), nats.Durable("pushed")} {
		pushed, err := legacy.SubscribeSync(contract.SubjectPrefix+">", kind)
		check(t, err)
		for range events {
			message, err := pushed.NextMsg(time.Minute)
			check(t, err)
			if message.Subject != subject {
				t.Fatalf("pushed on %s", message.Subject)
			}
		}
	}
}

func TestASubscriberCannotChangeTheStreamOrHearTheService(t *testing.T) {
	t.Parallel()
	stream, url := filledStream(t)
	refused := func(what string, try func(*nats.Conn) error) {
		conn := connect(t, url).Conn()
		check(t, try(conn))
		check(t, conn.Flush())
		if !errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
			t.Errorf("%s was not refused: %v", what, conn.LastError())
		}
	}
	for _, target := range []string{
		subject, "_ORDERFEED_INBOX.x", "$JS.API.STREAM.PURGE.ORDERS", "$JS.API.STREAM.DELETE.ORDERS", "$JS.API.STREAM.UPDATE.ORDERS",
		"$JS.API.STREAM.MSG.DELETE.ORDERS", "$JS.API.STREAM.CREATE.MINE",
		"$JS.API.CONSUMER.CREATE.OTHER.c", "$JS.ACK.OTHER.ORDERS.1.1.1.1.0",
	} {
		refused("publishing to "+target, func(conn *nats.Conn) error { return conn.Publish(target, nil) })
	}
	for _, target := range []string{">", "_ORDERFEED_INBOX.>", "$JS.API.>"} {
		refused("subscribing to "+target, func(conn *nats.Conn) error {
			_, err := conn.SubscribeSync(target)
			return err
		})
	}

	subscriber := connect(t, url)
	push := jetstream.ConsumerConfig{DeliverSubject: subject}
	if _, err := subscriber.CreatePushConsumer(t.Context(), contract.StreamName, push); err == nil {
		t.Error("a consumer may deliver into the stream")
	}
	_, err := subscriber.CreateConsumer(t.Context(), contract.StreamName, jetstream.ConsumerConfig{Durable: "c"})
	check(t, err)
	answers, err := subscriber.Conn().SubscribeSync(subject)
	check(t, err)
	for _, request := range []string{"$JS.API.STREAM.INFO.ORDERS", "$JS.API.CONSUMER.MSG.NEXT.ORDERS.c"} {
		check(t, subscriber.Conn().PublishRequest(request, subject, nil))
		_, err := answers.NextMsg(time.Minute)
		check(t, err)
	}
	if info, err := stream.Info(t.Context()); err != nil || info.State.Msgs != events {
		t.Errorf("answers sent to an event's subject changed the stream: %+v (%v)", info, err)
	}
}

func TestNATSKeepsItsStreamsOverARestartUnlessWiped(t *testing.T) {
	t.Parallel()
	server := teststack.NATS(t)
	_, err := connect(t, server.URL).CreateStream(t.Context(), jetstream.StreamConfig{Name: "notes"})
	check(t, err)
	restart := func(stop func() error) error {
		check(t, stop())
		check(t, server.Start(t.Context()))
		_, err := connect(t, server.URL).Stream(t.Context(), "notes")
		return err
	}
	check(t, restart(server.Stop))
	if err := restart(server.Wipe); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("after a wipe: %v", err)
	}
}

package contract

import (
	"encoding/json"
	"fmt"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// EventType says what an Event tells.
type EventType string

// The types of feed events. EventFeedReset appears on NATS only; HTTP readers get 410 instead.
const (
	EventOrderCreated EventType = "order.created"
	EventOrderUpdated EventType = "order.updated"
	EventOrderDeleted EventType = "order.deleted"
	EventFeedReset    EventType = "feed.reset"
)

// Action says what kind of request made a version.
type Action string

// The actions. A payment or a shipment has its action whether or not it changes the status.
const (
	ActionCreate       Action = "create"
	ActionEdit         Action = "edit"
	ActionApproval     Action = "approval"
	ActionPayment      Action = "payment"
	ActionShipment     Action = "shipment"
	ActionDelivery     Action = "delivery"
	ActionCancellation Action = "cancellation"
	ActionRefund       Action = "refund"
	ActionErasure      Action = "erasure"
	ActionDelete       Action = "delete"
)

// The JetStream stream that holds every tenant's events, and the start of its subjects.
const (
	StreamName    = "ORDERS"
	SubjectPrefix = "orderfeed.v1."
)

// Subject is the NATS subject of a tenant's events of one type.
func Subject(tenant string, eventType EventType) string {
	return SubjectPrefix + tenant + "." + string(eventType)
}

// Event is a CloudEvents 1.0 event that carries one version of one order.
type Event struct {
	SpecVersion     string    `json:"specversion"`
	ID              string    `json:"id"`
	Source          string    `json:"source"`
	Type            EventType `json:"type"`
	Subject         string    `json:"subject,omitempty"`
	Time            Time      `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Sequence        Sequence  `json:"sequence"`
	Cursor          string    `json:"cursor"`
	// Digest is that of all the tenant's live orders after this event.
	Digest         Digest `json:"digest"`
	PreviousStatus Status `json:"previousstatus,omitempty"`
	// Action and Actor, the id of the API key, say how and by whom the version was made. Versions that were stored
	// before the server recorded them have neither.
	Action Action `json:"action,omitempty"`
	Actor  string `json:"actor,omitempty"`
	// Data is the order or its tombstone, in the same bytes as in a page or an export.
	Data json.RawMessage `json:"data"`
}

// Order decodes the event's data. It is most of a reader's work, and encoding/json would take about twice as long.
func (e Event) Order() (Order, error) {
	var order Order
	err := jsonv2.Unmarshal(e.Data, &order, jsontext.AllowDuplicateNames(true))
	return order, err
}

// Sequence is an event's number in its tenant's commit order. CloudEvents compares sequences as text, so it is written
// as 20 digits.
type Sequence int64

// MarshalText writes 20 digits.
func (s Sequence) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%020d", int64(s)), nil }

// UnmarshalText reads decimal digits.
func (s *Sequence) UnmarshalText(text []byte) error {
	value, err := strconv.ParseInt(string(text), 10, 64)
	*s = Sequence(value)
	return err
}

// Media types of streamed responses.
const (
	MediaEventStream = "text/event-stream"
	MediaNDJSON      = "application/x-ndjson"
)

// The types of the two messages of a stream that are not events. In SSE the type is also the message's event name;
// events themselves have no name, so that they reach EventSource.onmessage.
const (
	MessageHeartbeat = "heartbeat"
	MessageError     = "error"
)

// Heartbeat is sent on an idle stream. On the feed it carries the reader's position.
type Heartbeat struct {
	Type   string `json:"type"`
	Cursor string `json:"cursor,omitempty"`
}

// StreamError is the last message of a stream that cannot go on.
type StreamError struct {
	Type string `json:"type"`
	*Error
}

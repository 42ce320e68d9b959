package contract

import "encoding/json"

// WebhookType says what a webhook tells.
type WebhookType string

// The types of a webhook. A ping is sent only on request, and has no data.
const (
	WebhookExportCompleted WebhookType = "export.completed"
	WebhookExportFailed    WebhookType = "export.failed"
	WebhookExportCancelled WebhookType = "export.cancelled"
	WebhookPing            WebhookType = "ping"
	WebhookOrdersChanged   WebhookType = "orders.changed"
	WebhookFeedReset       WebhookType = "feed.reset"
)

// The order events to which an endpoint can subscribe. They arrive inside webhooks of the type WebhookOrdersChanged.
const (
	WebhookOrderCreated = WebhookType(EventOrderCreated)
	WebhookOrderUpdated = WebhookType(EventOrderUpdated)
	WebhookOrderDeleted = WebhookType(EventOrderDeleted)
)

var (
	// WebhookTypes lists the types that an endpoint gets by default.
	WebhookTypes = []WebhookType{WebhookExportCompleted, WebhookExportFailed, WebhookExportCancelled}
	// OrderWebhookTypes lists the types that an endpoint gets only if it names them.
	OrderWebhookTypes = []WebhookType{WebhookOrderCreated, WebhookOrderUpdated, WebhookOrderDeleted}
	// Actions lists the actions by which an endpoint can filter order events.
	Actions = []Action{
		ActionCreate, ActionEdit, ActionApproval, ActionPayment, ActionShipment, ActionDelivery, ActionCancellation,
		ActionRefund, ActionErasure, ActionDelete,
	}
	// DefaultWebhookFields are the fields of an order that an endpoint gets by default. None is personal.
	DefaultWebhookFields = []string{"id", "version", "externalId", "status"}
)

const (
	// Every stands alone in an endpoint's Fields or Actions, and means all of them.
	Every = "*"
	// CursorNow and CursorOldest can be given as an endpoint's cursor. They mean the feed's head and its oldest position.
	CursorNow    = "now"
	CursorOldest = "oldest"

	// DefaultWebhookEvents and MaxWebhookEvents are the default and the limit of an endpoint's MaxEvents.
	DefaultWebhookEvents = 100
	MaxWebhookEvents     = 1000
	// MaxWebhookBytes is the largest body of a webhook. It has room for an order of the largest size.
	MaxWebhookBytes = 2 << 20
)

// OrderWebhook is the body of a delivery of the type WebhookOrdersChanged or WebhookFeedReset.
type OrderWebhook struct {
	Type WebhookType `json:"type"`
	// Timestamp is later than that of the endpoint's request before, and the same on every attempt.
	Timestamp Time         `json:"timestamp"`
	Data      OrderChanges `json:"data"`
}

// OrderChanges is the part of the feed that an OrderWebhook carries.
type OrderChanges struct {
	// PreviousCursor is the Cursor of the request before, unless the endpoint's cursor was set since.
	PreviousCursor string `json:"previousCursor"`
	Cursor         string `json:"cursor"`
	// Events is empty in a reset.
	Events []Event `json:"events"`
}

// Webhook is the body of a ping or of a delivery about an export. It holds no order data and no download link.
type Webhook struct {
	Type      WebhookType   `json:"type"`
	Timestamp Time          `json:"timestamp"`
	Data      ExportSummary `json:"data,omitzero"`
}

// ExportSummary is the finished export that a Webhook tells of.
type ExportSummary struct {
	ID          string       `json:"id"`
	Status      ExportStatus `json:"status"`
	StatusURL   string       `json:"statusUrl"`
	RecordCount *int64       `json:"recordCount"`
}

// CallbackSecret signs the deliveries to a tenant's callback URLs.
type CallbackSecret struct {
	Secret string `json:"secret"`
}

// WebhookEndpointRequest creates an endpoint, or changes the fields that it sets.
type WebhookEndpointRequest struct {
	URL string `json:"url,omitempty"`
	// Events defaults to WebhookTypes.
	Events  []WebhookType `json:"events,omitempty"`
	Enabled *bool         `json:"enabled,omitempty"`

	// The other fields need order events in Events. Cursor is a feed cursor, CursorOldest, or by default CursorNow.
	Cursor string `json:"cursor,omitempty"`
	// Actions defaults to Every.
	Actions []Action `json:"actions,omitempty"`
	// Fields defaults to DefaultWebhookFields.
	Fields    []string `json:"fields,omitempty"`
	MaxEvents int      `json:"maxEvents,omitempty"`
}

// WebhookEndpoint is a receiver of all of a tenant's webhooks of some types.
type WebhookEndpoint struct {
	ID      string        `json:"id"`
	URL     string        `json:"url"`
	Events  []WebhookType `json:"events"`
	Enabled bool          `json:"enabled"`
	// DisabledReason is set when the server disabled the endpoint.
	DisabledReason string `json:"disabledReason,omitempty"`
	// Secret is returned only by creation and rotation.
	Secret string `json:"secret,omitempty"`

	// Cursor is the previousCursor of the next request. It and the fields below it are set only with order events.
	Cursor string `json:"cursor,omitempty"`
	// Actions is empty if every action is sent.
	Actions   []Action `json:"actions,omitempty"`
	Fields    []string `json:"fields,omitempty"`
	MaxEvents int      `json:"maxEvents,omitempty"`
	// Lag is how many of the feed's events are neither delivered nor passed over yet.
	Lag *int64 `json:"lag,omitempty"`
	// NextAttemptAt is set while a failed request waits to be sent again.
	NextAttemptAt Time `json:"nextAttemptAt,omitzero"`

	// FailureCount is how many attempts have failed since the last success. A success clears it and the fields below it.
	FailureCount int64 `json:"failureCount,omitempty"`
	FailingSince Time  `json:"failingSince,omitzero"`
	// LastError ends with the start of the receiver's answer.
	LastError   string `json:"lastError,omitempty"`
	LastErrorAt Time   `json:"lastErrorAt,omitzero"`

	CreatedAt Time `json:"createdAt"`
	UpdatedAt Time `json:"updatedAt"`
}

// DeliveryStatus is where a delivery stands.
type DeliveryStatus string

// The statuses of a delivery.
const (
	DeliveryPending   DeliveryStatus = "PENDING"
	DeliveryDelivered DeliveryStatus = "DELIVERED"
	DeliveryFailed    DeliveryStatus = "FAILED"
)

// WebhookDelivery is one webhook for one receiver. Its ID is the webhook-id header of every attempt.
type WebhookDelivery struct {
	ID string `json:"id"`
	// EndpointID is unset for an export's callback URL.
	EndpointID    string            `json:"endpointId,omitempty"`
	ExportID      string            `json:"exportId,omitempty"`
	URL           string            `json:"url"`
	Type          WebhookType       `json:"type"`
	Status        DeliveryStatus    `json:"status"`
	Attempts      []DeliveryAttempt `json:"attempts"`
	NextAttemptAt *Time             `json:"nextAttemptAt"`
	CreatedAt     Time              `json:"createdAt"`

	// PreviousCursor, Cursor and EventCount are set for an OrderWebhook.
	PreviousCursor string `json:"previousCursor,omitempty"`
	Cursor         string `json:"cursor,omitempty"`
	EventCount     int    `json:"eventCount,omitempty"`
	// Body is what was sent. Only a read of one delivery has it, and order events only while the feed keeps them.
	Body json.RawMessage `json:"body,omitempty"`
}

// DeliveryAttempt is one try at a delivery.
type DeliveryAttempt struct {
	Time Time `json:"time"`
	// Status is the receiver's HTTP status, unset when there was no answer.
	Status     int    `json:"status,omitempty"`
	DurationMs int64  `json:"durationMs"`
	Error      string `json:"error,omitempty"`
	// Response is the start of the receiver's answer.
	Response string `json:"response,omitempty"`
}

// RedeliveriesRequest selects the failed deliveries to send again. The zero value selects all.
type RedeliveriesRequest struct {
	Since      Time   `json:"since,omitzero"`
	EndpointID string `json:"endpointId,omitempty"`
}

// Redeliveries answers POST /v1/webhook-redeliveries with how many failed deliveries are due again.
type Redeliveries struct {
	Count   int64               `json:"count"`
	Skipped []SkippedDeliveries `json:"skipped"`
}

// SkippedDeliveries counts the failed deliveries of one endpoint that were not sent again.
type SkippedDeliveries struct {
	EndpointID string     `json:"endpointId"`
	Reason     SkipReason `json:"reason"`
	Count      int64      `json:"count"`
}

// SkipReason says why nothing can be sent to an endpoint.
type SkipReason string

// The reasons for skipping an endpoint.
const (
	SkipDisabled SkipReason = "disabled"
	SkipDeleted  SkipReason = "deleted"
)

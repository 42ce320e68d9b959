package contract

// WebhookType says what a webhook tells.
type WebhookType string

// The types of a webhook. A ping is sent only on request, and has no data.
const (
	WebhookExportCompleted WebhookType = "export.completed"
	WebhookExportFailed    WebhookType = "export.failed"
	WebhookExportCancelled WebhookType = "export.cancelled"
	WebhookPing            WebhookType = "ping"
)

// WebhookTypes lists the types to which an endpoint can subscribe.
var WebhookTypes = []WebhookType{WebhookExportCompleted, WebhookExportFailed, WebhookExportCancelled}

// Webhook is the body of a delivery. It holds no order data and no download link.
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
	// Events defaults to every type.
	Events  []WebhookType `json:"events,omitempty"`
	Enabled *bool         `json:"enabled,omitempty"`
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
	Secret    string `json:"secret,omitempty"`
	CreatedAt Time   `json:"createdAt"`
	UpdatedAt Time   `json:"updatedAt"`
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
}

// DeliveryAttempt is one try at a delivery.
type DeliveryAttempt struct {
	Time Time `json:"time"`
	// Status is the receiver's HTTP status, unset when there was no answer.
	Status     int    `json:"status,omitempty"`
	DurationMs int64  `json:"durationMs"`
	Error      string `json:"error,omitempty"`
}

// Redeliveries answers POST /v1/webhook-redeliveries with how many failed deliveries are pending again.
type Redeliveries struct {
	Count int64 `json:"count"`
}

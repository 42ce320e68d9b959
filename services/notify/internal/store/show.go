package store

import (
	"slices"
	"time"

	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/webhook/answerkey"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Public is the endpoint as the API shows it, without a secret. subscription may be nil, and then head is not used.
// Answers to order webhooks are shown only as far as the subscription's key opens them.
func (e Endpoint) Public(subscription *Subscription, head orderstore.Head) contract.WebhookEndpoint {
	shown := contract.WebhookEndpoint{
		ID: e.ID, URL: e.URL, Events: e.Events, Enabled: e.Enabled, DisabledReason: e.DisabledReason,
		CreatedAt: contract.NewTime(e.CreatedAt), UpdatedAt: contract.NewTime(e.UpdatedAt),
	}
	if e.Orders == nil {
		showFailures(&shown, e.Failures, answerkey.Key{})
		return shown
	}
	shown.Actions, shown.Fields, shown.MaxEvents = e.Orders.Selection.Actions, e.Orders.Selection.Fields, e.Orders.MaxEvents
	if shown.Fields == nil {
		shown.Fields = []string{contract.Every}
	}
	if subscription == nil {
		shown.LastError = "not sent: the stored cursor is damaged; set the endpoint's cursor"
		return shown
	}
	shown.Cursor = subscription.Cursor.Cursor(e.Tenant)
	if head.Err == nil {
		shown.Lag = new(head.Sequence - subscription.Start(head).Sequence)
	}
	if e.Enabled {
		shown.NextAttemptAt = contract.NewTime(subscription.RetryAt)
	}
	failures := subscription.Failures
	if e.Failures.Last.Time.After(subscription.DeliveredAt) {
		failures.merge(e.Failures)
	}
	showFailures(&shown, failures, subscription.AnswerKey)
	return shown
}

func showFailures(shown *contract.WebhookEndpoint, failures Failures, key answerkey.Key) {
	if failures.IsZero() {
		return
	}
	last := failures.Last.public(key)
	shown.FailureCount, shown.FailingSince = failures.Count, contract.NewTime(failures.Since)
	shown.LastError, shown.LastErrorAt = last.Error, last.Time
	if last.Response != "" {
		shown.LastError += ": " + last.Response
	}
}

func (a Attempt) public(key answerkey.Key) contract.DeliveryAttempt {
	return contract.DeliveryAttempt{
		Time: contract.NewTime(a.Time), Status: a.Status, DurationMs: a.DurationMs, Error: a.Error,
		Response: a.Response + key.Open(a.SealedResponse),
	}
}

// Public is the delivery as the API lists it. subscription is that of its endpoint, and may be nil.
func (d Delivery) Public(subscription *Subscription) contract.WebhookDelivery {
	shown := contract.WebhookDelivery{
		ID: d.ID, EndpointID: d.EndpointID, ExportID: d.ExportID, URL: d.URL, Type: d.Type, Status: d.Status,
		Attempts: make([]contract.DeliveryAttempt, len(d.Attempts)), CreatedAt: contract.NewTime(d.CreatedAt),
	}
	if subscription == nil {
		subscription = &Subscription{}
	}
	for i, attempt := range d.Attempts {
		shown.Attempts[i] = attempt.public(subscription.AnswerKey)
	}
	// A write whose answer was lost is made again, and may have logged its attempt twice.
	shown.Attempts = slices.Compact(shown.Attempts)
	due := d.NextAttemptAt
	if d.Orders != nil {
		shown.PreviousCursor, shown.Cursor = d.Orders.Previous.Cursor(d.Tenant), d.Orders.End.Cursor(d.Tenant)
		shown.EventCount = d.Orders.Events
		due = slices.MaxFunc([]time.Time{subscription.RetryAt, d.FinishedAt}, time.Time.Compare)
	}
	if d.Status == contract.DeliveryPending {
		shown.NextAttemptAt = new(contract.NewTime(due))
	}
	return shown
}

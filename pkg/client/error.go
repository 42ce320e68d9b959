package client

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Error is a refusal by the server. contract.HasCode works on it.
type Error struct {
	// Status is the HTTP status.
	Status int
	// Code is empty when the answer came from something other than the API, such as a proxy or the object store.
	Code       contract.Code
	Message    string
	Details    []contract.Detail
	TraceID    string
	ExistingID string
	RetryAfter time.Duration
}

func (e *Error) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%d %s", e.Status, e.Code)) + ": " + e.Message
	if e.TraceID != "" {
		text += " (trace " + e.TraceID + ")"
	}
	return text
}

// Unwrap gives the error as the server sent it.
func (e *Error) Unwrap() error {
	return &contract.Error{Code: e.Code, Message: e.Message, Details: e.Details, TraceID: e.TraceID, ExistingID: e.ExistingID}
}

// maxErrorBytes has room for a detail on every field of the largest order.
const maxErrorBytes = 4 << 20

func responseError(resp *http.Response) *Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // without a body, the status still tells
	refusal := decodeError(body)
	refusal.Status = resp.StatusCode
	if refusal.Code == "" {
		refusal.Message = http.StatusText(resp.StatusCode)
		if target, err := resp.Location(); err == nil {
			refusal.Message += fmt.Sprintf("; the redirect to %s://%s was not followed", target.Scheme, target.Host)
		}
	}
	refusal.RetryAfter = contract.RetryAfter(resp.Header)
	return refusal
}

func decodeError(body []byte) *Error {
	var sent contract.Error
	_ = json.Unmarshal(body, &sent) // a body that is not the API's leaves Code empty
	return &Error{
		Status: sent.Code.HTTPStatus(), Code: sent.Code, Message: sent.Message,
		Details: sent.Details, TraceID: sent.TraceID, ExistingID: sent.ExistingID,
	}
}

// ExportError says that an export ended without completing. contract.HasCode finds the code of its failure.
type ExportError struct {
	Export contract.Export
}

func (e *ExportError) Error() string {
	text := fmt.Sprintf("export %s ended as %s", e.Export.ID, e.Export.Status)
	if cause := e.Unwrap(); cause != nil {
		text += ": " + cause.Error()
	}
	return text
}

// Unwrap gives the cause that the export records, if any.
func (e *ExportError) Unwrap() error {
	if e.Export.Error == nil {
		return nil
	}
	return &contract.Error{Code: e.Export.Error.Code, Message: e.Export.Error.Message}
}

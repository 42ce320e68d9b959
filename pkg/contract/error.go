package contract

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
)

// Code names the kind of an Error.
type Code string

// The codes of HTTP errors.
const (
	CodeMalformedRequest      Code = "MALFORMED_REQUEST"
	CodeInvalidParameter      Code = "INVALID_PARAMETER"
	CodeInvalidCursor         Code = "INVALID_CURSOR"
	CodeUnauthenticated       Code = "UNAUTHENTICATED"
	CodeForbidden             Code = "FORBIDDEN"
	CodeNotFound              Code = "NOT_FOUND"
	CodeMethodNotAllowed      Code = "METHOD_NOT_ALLOWED"
	CodeOrderAlreadyCancelled Code = "ORDER_ALREADY_CANCELLED"
	CodeInvalidState          Code = "INVALID_STATE"
	CodeDuplicateExternalID   Code = "DUPLICATE_EXTERNAL_ID"
	CodeIdempotencyKeyInUse   Code = "IDEMPOTENCY_KEY_IN_USE"
	CodeCursorExpired         Code = "CURSOR_EXPIRED"
	CodeExportExpired         Code = "EXPORT_EXPIRED"
	CodeVersionMismatch       Code = "VERSION_MISMATCH"
	CodePayloadTooLarge       Code = "PAYLOAD_TOO_LARGE"
	CodeUnsupportedMediaType  Code = "UNSUPPORTED_MEDIA_TYPE"
	CodeValidationFailed      Code = "VALIDATION_FAILED"
	CodeIdempotencyKeyReused  Code = "IDEMPOTENCY_KEY_REUSED"
	CodeRateLimited           Code = "RATE_LIMITED"
	CodeUnavailable           Code = "UNAVAILABLE"
	CodeInternal              Code = "INTERNAL"
)

// HTTPStatus is the status with which the code is sent.
func (c Code) HTTPStatus() int {
	switch c {
	case CodeMalformedRequest, CodeInvalidParameter, CodeInvalidCursor:
		return http.StatusBadRequest
	case CodeUnauthenticated:
		return http.StatusUnauthorized
	case CodeForbidden:
		return http.StatusForbidden
	case CodeNotFound:
		return http.StatusNotFound
	case CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case CodeOrderAlreadyCancelled, CodeInvalidState, CodeDuplicateExternalID, CodeIdempotencyKeyInUse, CodeDigestMismatch:
		return http.StatusConflict
	case CodeCursorExpired, CodeExportExpired:
		return http.StatusGone
	case CodeVersionMismatch:
		return http.StatusPreconditionFailed
	case CodePayloadTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeUnsupportedMediaType:
		return http.StatusUnsupportedMediaType
	case CodeValidationFailed, CodeIdempotencyKeyReused:
		return http.StatusUnprocessableEntity
	case CodeRateLimited:
		return http.StatusTooManyRequests
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}

// Error is the body of every error response. Its message is safe to show to the caller.
type Error struct {
	Code    Code     `json:"code"`
	Message string   `json:"message"`
	Details []Detail `json:"details"`
	TraceID string   `json:"traceId"`
	// ExistingID is the order that holds the external id, with CodeDuplicateExternalID.
	ExistingID string `json:"existingId,omitempty"`
}

// Detail names one faulty field, as "items[2].quantity", or one faulty query parameter.
type Detail struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

// Errorf makes an Error without details.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...), Details: []Detail{}}
}

// FieldError makes an Error from one or more faulty fields. Its message tells the first of them.
func FieldError(code Code, details ...Detail) *Error {
	message := strings.TrimPrefix(details[0].Field+": "+details[0].Reason, ": ")
	if len(details) > 1 {
		message += fmt.Sprintf(" (and %d more in details)", len(details)-1)
	}
	return &Error{Code: code, Message: message, Details: details}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// HasCode reports whether err is, or wraps, an Error with the code.
func HasCode(err error, code Code) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}

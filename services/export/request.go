package export

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/httpapi"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/orderstore"
	"github.com/orderfeed/orderfeed/internal/orderstore/search"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/services/export/internal/jobs"
)

const (
	defaultTimeoutSeconds = 3600
	// maxTimeoutSeconds bounds how long a job keeps history from being purged.
	maxTimeoutSeconds = 7 * 24 * 3600
	maxListLength     = 100
	maxText           = 2048
)

var (
	requestFields = []string{
		"format", "compression", "filter", "fields", "since", "asOf", "callbackUrl", "timeoutSeconds", "escapeFormulas",
		"announce",
	}
	parseFormat      = input.OneOf(contract.FormatJSONL, contract.FormatCSV, contract.FormatParquet)
	parseCompression = input.OneOf(contract.CompressionGzip, contract.CompressionZstd, contract.CompressionNone)
)

// readSpec reads the body of POST /v1/exports.
func (s *Service) readSpec(r *httpapi.Request) (spec jobs.Spec, err error) {
	body, request := input.NewBody(r.JSON), &spec.Request
	for field := range body.Fields(requestFields...) {
		if body.Null() {
			if field == "since" || field == "asOf" {
				body.Fault("is null; give a feed cursor or leave the field out")
			}
			continue
		}
		switch field {
		case "format":
			request.Format = input.Parsed(body, parseFormat)
		case "compression":
			request.Compression = input.Parsed(body, parseCompression)
		case "filter":
			request.Filter, spec.Filter = readFilter(body)
		case "fields":
			request.Fields = readList(body, input.ParseOrderField)
		case "since":
			request.Since = readText(body, maxText)
		case "asOf":
			request.AsOf = readText(body, maxText)
		case "callbackUrl":
			request.CallbackURL = input.Parsed(body, func(url string) (string, error) { return url, s.Callbacks.CheckURL(url) })
		case "timeoutSeconds":
			request.TimeoutSeconds = int(body.Int(1, maxTimeoutSeconds))
		case "escapeFormulas":
			request.EscapeFormulas = new(body.Bool())
		case "announce":
			request.Announce = new(body.Bool())
		}
	}
	if request.Since != "" && request.Filter != (contract.ExportFilter{}) {
		body.Faults.Add("since", "cannot be combined with filter: an order that left the filter would be missed")
	}
	if err := body.Err(); err != nil {
		return spec, err
	}
	request.Format = cmp.Or(request.Format, contract.FormatJSONL)
	request.Compression = cmp.Or(request.Compression, contract.CompressionGzip)
	request.TimeoutSeconds = cmp.Or(request.TimeoutSeconds, defaultTimeoutSeconds)

	var faults input.Faults
	position := func(field, cursor string) *orderstore.Position {
		if cursor == "" {
			return nil
		}
		parsed, err := orderstore.ParseCursor(r.Caller.Tenant, strings.TrimSpace(cursor))
		if err != nil {
			faults.Add(field, "%s", err)
		}
		return &parsed
	}
	spec.Since, spec.AsOf = position("since", request.Since), position("asOf", request.AsOf)
	return spec, faults.Err(contract.CodeInvalidCursor)
}

func readFilter(body *input.Body) (echo contract.ExportFilter, filter search.Filter) {
	for field := range body.Fields("status", "customerId", "fromDate", "toDate") {
		if body.Null() {
			body.Fault("is null; give a value or leave the field out")
			continue
		}
		switch field {
		case "status":
			filter.Statuses = readList(body, input.ParseStatus)
			for _, status := range filter.Statuses {
				echo.Status = strings.TrimPrefix(echo.Status+","+string(status), ",")
			}
		case "customerId":
			filter.CustomerID = readText(body, input.MaxIdentifier)
			echo.CustomerID = filter.CustomerID
		case "fromDate":
			echo.FromDate, filter.CreatedFrom = readTime(body, input.ParseTime)
		case "toDate":
			echo.ToDate, filter.CreatedBefore = readTime(body, input.ParseRangeEnd)
		}
	}
	if filter.CreatedFrom != nil && filter.CreatedBefore != nil && filter.CreatedBefore.Before(*filter.CreatedFrom) {
		body.Faults.Add("filter.toDate", "is before fromDate")
	}
	return echo, filter
}

// readText refuses an empty string. Taking it as absent would hand a caller with an unset variable every order.
func readText(body *input.Body, limit int) string {
	before := len(body.Faults)
	text := body.Text(limit)
	if text == "" && len(body.Faults) == before {
		body.Fault("is empty; give a value or leave the field out")
	}
	return text
}

func readTime(body *input.Body, parse func(string) (time.Time, error)) (string, *time.Time) {
	text := readText(body, maxText)
	if text == "" {
		return "", nil
	}
	parsed, err := parse(text)
	if err != nil {
		body.Fault("%s", err)
		return "", nil
	}
	return text, &parsed
}

// readList reads an array of strings or a comma-separated one, and keeps each value once.
func readList[Value ~string](body *input.Body, parse func(string) (Value, error)) (values []Value) {
	before := len(body.Faults)
	add := func() {
		for _, value := range input.Parsed(body, input.ListOf(parse)) {
			if !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
	}
	if body.Kind() == '"' {
		add()
	} else {
		for range body.Elements(maxListLength) {
			add()
		}
	}
	if len(values) == 0 && len(body.Faults) == before {
		body.Fault("must list at least one value")
	}
	return values
}

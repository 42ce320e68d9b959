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
		"rows", "singleFile", "announce",
	}
	parseFormat      = input.OneOf(contract.FormatJSONL, contract.FormatCSV, contract.FormatParquet, contract.FormatXLSX)
	parseRows        = input.OneOf(contract.RowsItems, contract.RowsOrders)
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
		case "rows":
			request.Rows = input.Parsed(body, parseRows)
		case "singleFile":
			request.SingleFile = body.Bool()
		case "announce":
			request.Announce = new(body.Bool())
		}
	}
	if len(body.Faults) == 0 {
		checkCombination(*request, &body.Faults)
	}
	if err := body.Err(); err != nil {
		return spec, err
	}
	fillDefaults(request)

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

// checkCombination refuses the fields that are valid alone, but could not be followed together.
func checkCombination(request contract.ExportRequest, faults *input.Faults) {
	isCSV, isWorkbook := request.Format == contract.FormatCSV, request.Format == contract.FormatXLSX
	if request.Since != "" && request.Filter != (contract.ExportFilter{}) {
		faults.Add("since", "cannot be combined with filter: an order that left the filter would be missed")
	}
	if request.Since != "" && (isWorkbook || request.SingleFile) {
		faults.Add("since", "cannot be combined with xlsx or singleFile: the deleted orders need a file of their own")
	}
	if request.Rows != "" && !isCSV {
		faults.Add("rows", "is only for the format csv")
	}
	if isWorkbook && request.Compression != "" && request.Compression != contract.CompressionNone {
		faults.Add("compression", "must be left out for xlsx, as a workbook is compressed already")
	}
}

func fillDefaults(request *contract.ExportRequest) {
	request.Format = cmp.Or(request.Format, contract.FormatJSONL)
	request.SingleFile = request.SingleFile || request.Format == contract.FormatXLSX
	if request.SingleFile && request.Format != contract.FormatParquet {
		request.Compression = cmp.Or(request.Compression, contract.CompressionNone)
	}
	request.Compression = cmp.Or(request.Compression, contract.CompressionGzip)
	request.TimeoutSeconds = cmp.Or(request.TimeoutSeconds, defaultTimeoutSeconds)
	if request.Format == contract.FormatCSV {
		request.EscapeFormulas = new(request.EscapesFormulas())
		request.Rows = cmp.Or(request.Rows, contract.RowsItems)
	}
}

func readFilter(body *input.Body) (echo contract.ExportFilter, filter search.Filter) {
	for field := range body.Fields("status", "customerId", "fromDate", "toDate", "paidFrom", "paidTo", "email", "sku") {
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
		case "paidFrom":
			echo.PaidFrom, filter.PaidFrom = readTime(body, input.ParseTime)
		case "paidTo":
			echo.PaidTo, filter.PaidBefore = readTime(body, input.ParseRangeEnd)
		case "email":
			filter.Email = readText(body, input.MaxIdentifier)
			echo.Email = filter.Email
		case "sku":
			filter.SKU = readText(body, input.MaxIdentifier)
			echo.SKU = filter.SKU
		}
	}
	if isReversed(filter.CreatedFrom, filter.CreatedBefore) {
		body.Faults.Add("filter.toDate", "is before fromDate")
	}
	if isReversed(filter.PaidFrom, filter.PaidBefore) {
		body.Faults.Add("filter.paidTo", "is before paidFrom")
	}
	return echo, filter
}

func isReversed(start, end *time.Time) bool { return start != nil && end != nil && end.Before(*start) }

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

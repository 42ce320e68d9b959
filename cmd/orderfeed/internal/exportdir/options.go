package exportdir

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// options are equal for requests that ask for the same files and callback, however they are spelled.
type options struct {
	format, compression, fields  string
	status, customerID, from, to string
	since, asOf, receiver        string
	paidFrom, paidTo, email, sku string
	rowPerOrder                  bool
	escapeFormulas, singleFile   bool
}

func optionsOf(r contract.ExportRequest) options {
	if len(r.Fields) > 0 {
		r.Fields = slices.Concat(r.Fields, []string{"id", "version"})
	}
	r.Format = contract.ExportFormat(wordSet(string(cmp.Or(r.Format, contract.FormatJSONL))))
	if r.SingleFile || r.Format == contract.FormatXLSX {
		r.SingleFile, r.Compression = true, cmp.Or(r.Compression, contract.CompressionNone)
	}
	return options{
		format:         string(r.Format),
		compression:    wordSet(string(cmp.Or(r.Compression, contract.CompressionGzip))),
		fields:         wordSet(strings.Join(r.Fields, ",")),
		status:         wordSet(r.Filter.Status),
		customerID:     r.Filter.CustomerID,
		from:           instant(r.Filter.FromDate, input.ParseTime),
		to:             instant(r.Filter.ToDate, input.ParseRangeEnd),
		paidFrom:       instant(r.Filter.PaidFrom, input.ParseTime),
		paidTo:         instant(r.Filter.PaidTo, input.ParseRangeEnd),
		email:          r.Filter.Email,
		sku:            r.Filter.SKU,
		rowPerOrder:    wordSet(string(r.Rows)) == string(contract.RowsOrders),
		singleFile:     r.SingleFile,
		since:          r.Since,
		asOf:           r.AsOf,
		receiver:       receiver(r.CallbackURL),
		escapeFormulas: r.EscapesFormulas(),
	}
}

// wordSet drops the letter case, spacing, order and repeats of a comma-separated list.
func wordSet(list string) string {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(list, ",", " ")))
	slices.Sort(words)
	return strings.Join(slices.Compact(words), ",")
}

// instant gives a time one spelling, and leaves any other text as it is.
func instant(text string, parse func(string) (time.Time, error)) string {
	at, err := parse(text)
	if err != nil {
		return text
	}
	return contract.NewTime(at).String()
}

// receiver leaves out the parts of a callback URL that may hold secrets, as the server does not echo them.
func receiver(callbackURL string) string {
	parsed, err := url.Parse(callbackURL)
	if err != nil {
		return callbackURL
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
}

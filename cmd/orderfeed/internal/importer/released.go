package importer

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/client"
)

// findUnderFormatOneKeys marks those of the lines as imported whose orders have a key of format 1. That is a hash of the
// line's JSON, under which the first release created every order that had no id. It had no fingerprints.
func (r *run) findUnderFormatOneKeys(ctx context.Context, lines []*line) error {
	// The server looks at a key before it reads the order.
	probe := client.BatchRequest{Orders: slices.Repeat([][]byte{[]byte("{}")}, len(lines)), DryRun: true}
	for _, l := range lines {
		probe.Keys = append(probe.Keys, formatKey(formatOne, hashJSON(l.order, r.Label), l.equalBefore))
	}
	answer, err := r.api.SendBatch(ctx, probe)
	for i, result := range answer.Results {
		if result.Status == http.StatusOK {
			lines[i].outcome, lines[i].fault = alreadyImported, nil
		}
	}
	return err
}

// hashJSON hashes a valid order with its names sorted, the fewest escapes, and its numbers in one spelling.
func hashJSON(text []byte, label string) lineHash {
	order := jsontext.Value(bytes.Clone(text))
	_ = order.Format(jsontext.ReorderRawObjects(true))
	content, copied := make([]byte, 0, len(order)+len(label)+32), 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(order), jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end
			return hashWithLabel(append(content, order[copied:]...), label)
		}
		if token.Kind() == '0' {
			number, end := token.String(), int(decoder.InputOffset())
			content = appendNumber(append(content, order[copied:end-len(number)]...), number)
			copied = end
		}
	}
}

// appendNumber writes a JSON number as its significant digits and an exponent, so 2.50, 2.5 and 0.25E1 are all 25e-1.
// A float would make different prices equal.
func appendNumber(to []byte, number string) []byte {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if hasPower && err != nil { // far beyond any order's
		return append(to, number...)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "-0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return append(to, '0')
	}
	if number[0] == '-' {
		to = append(to, '-')
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return strconv.AppendInt(append(append(to, significant...), 'e'), exponent, 10)
}

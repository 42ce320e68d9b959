package importer

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/internal/api/input"
	"github.com/orderfeed/orderfeed/internal/order/rules"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// longBytes is the length from which a line's spacing is removed, so that it fits a request. A shorter line also cannot
// reach the depth at which the server refuses a whole batch.
const longBytes = 9000

// outcome is what became of a line that has no fault.
type outcome int

const (
	undecided outcome = iota
	created
	updated
	alreadyImported
)

// line is one order of the input.
type line struct {
	place orderfile.Place
	order []byte
	// adjustments are those of the orderfile.Order.
	adjustments []string
	// id is set if the line has no externalId, and is an order that a server gave out.
	externalID, id string
	value          lineHash
	// equalBefore counts the earlier lines with this value, if the line has no name.
	equalBefore int64
	// repeat is true if an earlier line of the run is the same order.
	repeat bool

	fault   *contract.Error
	outcome outcome
}

// parse fills in the order, its name and its value, or else the fault.
func (l *line) parse(text []byte, label string) {
	given, invalid := rules.Given(input.NewBody(text))
	if invalid != nil || len(text) > longBytes {
		text = l.compact(text)
	}
	if l.fault != nil {
		return
	}
	l.order = text
	l.externalID, l.id = rules.Names(text)
	if l.externalID != "" { // Under another label, an unchanged order would seem changed, and Update would overwrite it.
		label = ""
	}
	if invalid == nil {
		l.value = hashValue(&given, label)
	} else {
		// The server has the last word, as it may be of a later release.
		l.value = hashJSON(text, label)
	}
}

// refuseNameless also tells the order's other faults, so that one round of fixes is enough.
func (l *line) refuseNameless() {
	var details []contract.Detail
	_, err := rules.Draft(input.NewBody(l.order))
	if invalid, found := errors.AsType[*contract.Error](err); found {
		details = invalid.Details
	}
	l.fault = contract.FieldError(contract.CodeValidationFailed, append(details, contract.Detail{
		Field:  "externalId",
		Reason: "is missing, so a later import could not recognize the order; give it one, or name this file's source with --label",
	})...)
}

// compact removes the spacing from an order's JSON, or notes why it is none.
func (l *line) compact(text []byte) []byte {
	order := jsontext.Value(bytes.Clone(text))
	err := order.Format()
	switch {
	case text[0] != '{':
		l.refuse("not a JSON object")
	case err != nil && !utf8.Valid(text):
		l.refuse("not UTF-8 text; save the file as UTF-8, or name its encoding with --encoding")
	case errors.Is(err, io.ErrUnexpectedEOF):
		l.refuse("not valid JSON: the line ends before its object does")
	case err != nil:
		l.refuse("not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	case bytes.Contains(order, []byte(`"deleted":true`)) && !bytes.Contains(order, []byte(`"items":`)):
		l.refuse("the tombstone of a deleted order; import deletes no orders")
	case len(order) > longBytes && !jsontext.Value(slices.Concat([]byte("[["), order, []byte("]]"))).IsValid():
		l.refuse("nested too deeply to be an order")
	}
	return order
}

func (l *line) refuse(format string, args ...any) {
	l.fault = contract.Errorf(contract.CodeMalformedRequest, format, args...)
}

func (l *line) isOpen() bool { return l.fault == nil && l.outcome == undecided }

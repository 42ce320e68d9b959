package importer

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// keyVersion begins every key. Servers keep the keys, so a change in how they are made would double the orders of
	// every file that is imported again.
	keyVersion = "1"
	// shallowBytes is too short a line to reach the depth at which the server refuses a whole batch.
	shallowBytes = 9000
)

// lineHash is long enough that different lines never share one.
type lineHash [16]byte

// line is one line of the input that is not blank.
type line struct {
	place orderfile.Place
	// order is the line's JSON in one spelling: compact, with sorted names and the fewest escapes.
	order jsontext.Value
	// id is set if the line is an order that a server gave out.
	id          string
	hash        lineHash
	equalBefore int64
	fault       *contract.Error
	existed     bool
}

// parse fills in the order and its hash, or else the fault. It keeps no part of text.
func (l *line) parse(text []byte, label string) {
	order := jsontext.Value(bytes.Clone(text))
	err := order.Format(jsontext.ReorderRawObjects(true))
	switch {
	case text[0] != '{':
		l.refuse("not a JSON object")
	case err != nil && !utf8.Valid(text):
		l.refuse("not UTF-8 text; save the file as UTF-8")
	case errors.Is(err, io.ErrUnexpectedEOF):
		l.refuse("not valid JSON: the line ends before its object does")
	case err != nil:
		l.refuse("not valid JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	case bytes.Contains(order, []byte(`"deleted":true`)) && !bytes.Contains(order, []byte(`"items":`)):
		l.refuse("the tombstone of a deleted order; import only creates orders")
	case len(order) > shallowBytes && !jsontext.Value(slices.Concat([]byte("[["), order, []byte("]]"))).IsValid():
		l.refuse("nested too deeply to be an order")
	default:
		l.order = order
		l.id, l.hash = identify(order, label)
	}
}

func (l *line) refuse(format string, args ...any) {
	l.fault = contract.Errorf(contract.CodeMalformedRequest, format, args...)
}

func (l *line) key() string {
	return keyVersion + base64.RawURLEncoding.EncodeToString(l.hash[:]) + strconv.FormatInt(l.equalBefore, 10)
}

// externalID is at least the start of the order's external id. A false match only makes a batch wait.
func (l *line) externalID() []byte {
	_, rest, _ := bytes.Cut(l.order, []byte(`"externalId":"`))
	id, _, _ := bytes.Cut(rest, []byte(`"`))
	return id
}

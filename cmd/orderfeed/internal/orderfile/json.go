package orderfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/sheet"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// maxLineBytes holds the largest order even if every character is written as an escape.
const maxLineBytes = 8 * contract.MaxOrderBytes

// lenient lets through the faults that spoil one order and not the rest of its file.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func jsonOrder(place Place, text []byte) Order {
	if !utf8.Valid(text) {
		return Order{Place: place, Fault: malformed("%s", sheet.ErrNotUTF8)}
	}
	return Order{Place: place, JSON: unquoteQuantities(text)}
}

var (
	itemQuantity = regexp.MustCompile(`^/items/\d+/quantity$`)
	wholeNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.0+)?$`)
)

// unquoteQuantities returns a copy of an order in which "quantity":"6" is a number, as the API needs. Programs that turn
// a table into JSON quote every value.
func unquoteQuantities(text []byte) []byte {
	if !hasQuotedQuantity(text) {
		return bytes.Clone(text)
	}
	order, copied := make([]byte, 0, len(text)), 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), lenient)
	for {
		token, err := decoder.ReadToken()
		if err != nil { // The end, or a fault that the receiver reports.
			return append(order, text[copied:]...)
		}
		if token.Kind() != '"' || decoder.StackDepth() != 3 {
			continue
		}
		number, end := token.String(), int(decoder.InputOffset())
		quoted := []byte(`"` + number + `"`)
		isNumber := wholeNumber.MatchString(number) && bytes.HasSuffix(text[:end], quoted)
		if isNumber && itemQuantity.MatchString(string(decoder.StackPointer())) {
			order, copied = append(append(order, text[copied:end-len(quoted)]...), number...), end
		}
	}
}

func hasQuotedQuantity(text []byte) bool {
	for found := true; found; {
		_, text, found = bytes.Cut(text, []byte(`quantity"`))
		if bytes.HasPrefix(bytes.TrimLeft(text, ": "), []byte(`"`)) {
			return true
		}
	}
	return false
}

// readLines emits each line that is not blank.
func readLines(name string, text io.Reader, emit func(Order) error) error {
	reader := bufio.NewReaderSize(text, maxLineBytes)
	for number, more := 1, true; more; number++ {
		content, err := reader.ReadSlice('\n')
		content = bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\ufeff"))) // Joined files have a mark each.
		order := jsonOrder(Place{File: name, Line: number}, content)
		for errors.Is(err, bufio.ErrBufferFull) {
			order.JSON = nil
			order.Fault = malformed("longer than %d MiB; an order may have %d KiB", maxLineBytes>>20, contract.MaxOrderBytes>>10)
			_, err = reader.ReadSlice('\n')
		}
		more = !errors.Is(err, io.EOF)
		if err != nil && more {
			return fmt.Errorf("line %d cannot be read: %w", number, err)
		}
		if len(order.JSON) == 0 && order.Fault == nil {
			continue
		}
		if err := emit(order); err != nil {
			return err
		}
	}
	return nil
}

// readValues emits the orders of arrays, of {"orders": [...]}, or of objects that follow one another. After a fault in
// the syntax, nothing tells where the next order begins, so that ends the file.
func readValues(name string, text *bufio.Reader, emit func(Order) error) error {
	head, _ := text.Peek(text.Buffered())
	wrapped := listStart.Match(head) && bytes.TrimSpace(head)[0] == '{'
	bound := &sheet.Bounded{From: text}
	decoder := jsontext.NewDecoder(bound, lenient)
	for count := 0; ; bound.Reset() {
		order, err := nextValue(decoder, wrapped)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("not valid JSON at byte %d: %s", syntax.ByteOffset, strings.TrimPrefix(syntax.Err.Error(), "jsontext: "))
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("order %d and those after it cannot be read: %w", count+1, err)
		case order == nil:
			continue
		}
		count++
		if err := emit(jsonOrder(Place{File: name, Element: count}, order)); err != nil {
			return err
		}
	}
}

// nextValue reads one order, or else one part of what stands around the orders.
func nextValue(decoder *jsontext.Decoder, wrapped bool) (jsontext.Value, error) {
	next, depth := decoder.PeekKind(), decoder.StackDepth()
	if wrapped && depth == 1 && next != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		if name.String() != "orders" || decoder.PeekKind() != '[' {
			return nil, decoder.SkipValue()
		}
	} else if next != ']' && next != '}' && (depth > 0 || next != '[' && !wrapped) {
		return decoder.ReadValue()
	}
	_, err := decoder.ReadToken()
	return nil, err
}

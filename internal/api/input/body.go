package input

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Body reads a JSON body in one pass. Each method reads the current value; one of the wrong type is noted as a fault
// and read as the zero value, as is null without a fault. Call Err after the last read.
type Body struct {
	Faults Faults
	// MaxFaults is how many faults are noted.
	MaxFaults int

	decoder *jsontext.Decoder
	path    []step
	broken  error
	scratch []byte
}

// step is a field's name or, without one, an array index.
type step struct {
	name  string
	index int
}

// NewBody starts to read raw. An empty body reads as an empty object.
func NewBody(raw []byte) *Body { return newBody(raw) }

// NewEnvelope is NewBody for a body whose parts are each read again as a Body, so that a repeated name or broken text
// spoils only its own part.
func NewEnvelope(raw []byte) *Body {
	return newBody(raw, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func newBody(raw []byte, options ...jsontext.Options) *Body {
	raw = bytes.TrimPrefix(raw, []byte("\ufeff"))
	if len(bytes.TrimSpace(raw)) == 0 {
		raw = []byte("{}")
	}
	return &Body{MaxFaults: MaxFaults, decoder: jsontext.NewDecoder(bytes.NewBuffer(raw), options...)}
}

// Err is MALFORMED_REQUEST if the body is not one JSON value, VALIDATION_FAILED if it has faults, and otherwise nil.
func (b *Body) Err() error {
	if b.broken == nil {
		if _, err := b.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			b.broken = errors.New("more follows the first value")
		}
	}
	if b.broken != nil {
		cause := strings.TrimPrefix(b.broken.Error(), "jsontext: ")
		return contract.Errorf(contract.CodeMalformedRequest, "The body is not valid JSON: %.300s.", cause)
	}
	return b.Faults.Err(contract.CodeValidationFailed)
}

// Path names the current value, as "items[2].quantity", or a field of it.
func (b *Body) Path(field ...string) string {
	var path strings.Builder
	for _, step := range b.path {
		if step.index >= 0 {
			path.WriteString("[" + strconv.Itoa(step.index) + "]")
		} else {
			path.WriteString("." + Clip(step.name))
		}
	}
	for _, name := range field {
		path.WriteString("." + name)
	}
	return strings.TrimPrefix(path.String(), ".")
}

// Fault notes a fault in the current value.
func (b *Body) Fault(format string, args ...any) {
	if len(b.Faults) < b.MaxFaults {
		b.Faults.Add(b.Path(), format, args...)
	}
}

// Require notes that a field of the current object is missing, unless it has another fault. since is how many faults
// there were before the object.
func (b *Body) Require(field string, since int, reason string) {
	if len(b.Faults) < b.MaxFaults && !b.Faults[since:].Has(b.Path(field)) {
		b.Faults.Add(b.Path(field), "%s", reason)
	}
}

// Kind tells the type of the current value without reading it.
func (b *Body) Kind() jsontext.Kind {
	if b.broken != nil {
		return jsontext.KindInvalid
	}
	return b.decoder.PeekKind()
}

// Raw reads any value as its JSON, which is valid until the next read.
func (b *Body) Raw() []byte {
	if b.broken != nil {
		return nil
	}
	var value []byte
	value, b.broken = b.decoder.ReadValue()
	return value
}

// Null reads the value only if it is null, and reports whether it was.
func (b *Body) Null() bool { return b.Kind() == 'n' && b.Raw() != nil }

// expect reports whether the current value is of the kind, and reads past it if not.
func (b *Body) expect(kind jsontext.Kind, description string) bool {
	if b.Kind() == kind {
		return true
	}
	if len(b.path) == 0 || !b.Null() {
		b.Raw()
		b.Fault("must be %s", description)
	}
	return false
}

// Members yields each name of an object, whose value is then the current one. The loop must read that value, and must not break.
func (b *Body) Members() iter.Seq[string] { return b.members(nil, false) }

// Fields is Members for an object with fixed names. It notes the others as faults.
func (b *Body) Fields(known ...string) iter.Seq[string] { return b.members(known, true) }

func (b *Body) members(known []string, fixed bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !b.expect('{', "an object") {
			return
		}
		b.enter()
		for b.more('}') {
			name, isKnown := b.memberName(known)
			b.path = append(b.path, step{name, -1})
			if fixed && !isKnown {
				// Finding a hint is slow, so it is done only for a fault that is kept.
				if len(b.Faults) < b.MaxFaults {
					b.Fault("%s", unknown("field", name, known))
				}
				b.Raw()
			} else if !yield(name) {
				return
			}
			b.path = b.path[:len(b.path)-1]
		}
	}
}

// memberName reads a member's name. A known one needs no new string.
func (b *Body) memberName(known []string) (name string, isKnown bool) {
	text := b.unquote(b.Raw())
	if i := slices.IndexFunc(known, func(field string) bool { return field == string(text) }); i >= 0 {
		return known[i], true
	}
	return string(text), false
}

// Elements yields each index of an array, as Members does names. Elements past the limit are one fault.
func (b *Body) Elements(limit int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if !b.expect('[', "an array") {
			return
		}
		b.enter()
		for index := 0; b.more(']'); index++ {
			if index == limit {
				b.Fault("must have at most %d elements", limit)
			}
			if index >= limit {
				b.Raw()
				continue
			}
			b.path = append(b.path, step{index: index})
			if !yield(index) {
				return
			}
			b.path = b.path[:len(b.path)-1]
		}
	}
}

func (b *Body) enter() { _, b.broken = b.decoder.ReadToken() }

// more reports whether the object or array goes on, and reads its end if not.
func (b *Body) more(end jsontext.Kind) bool {
	if kind := b.Kind(); b.broken == nil && (kind == end || kind == jsontext.KindInvalid) {
		_, b.broken = b.decoder.ReadToken()
		return false
	}
	return b.broken == nil
}

func (b *Body) unquote(quoted []byte) []byte {
	// The decoder has checked the string.
	b.scratch, _ = jsontext.AppendUnquote(b.scratch[:0], quoted)
	return b.scratch
}

// Text reads a string of at most limit characters.
func (b *Body) Text(limit int) string {
	if !b.expect('"', "a string") {
		return ""
	}
	text := string(b.unquote(b.Raw()))
	if err := checkLength(text, limit); err != nil {
		b.Fault("%s", err)
		return ""
	}
	return text
}

// Identifier reads an id or a cursor. A blank one is a fault and never the default, as a caller's variable may be empty
// by mistake.
func (b *Body) Identifier(ifBlank string) string {
	faults := len(b.Faults)
	text := b.Text(MaxIdentifier)
	if strings.TrimSpace(text) == "" && len(b.Faults) == faults {
		b.Fault("%s", ifBlank)
	}
	return text
}

// Bool reads true or false.
func (b *Body) Bool() bool {
	if b.Kind() == 'f' {
		b.Raw()
		return false
	}
	return b.expect('t', "true or false") && b.Raw() != nil
}

// Int reads a whole number within bounds. It takes 6.0, as data frames write it.
func (b *Body) Int(least, most int64) int64 {
	if !b.expect('0', "a whole number") {
		return 0
	}
	whole, fraction, _ := bytes.Cut(b.Raw(), []byte("."))
	value, err := strconv.ParseInt(string(whole), 10, 64)
	if err != nil || len(bytes.Trim(fraction, "0")) > 0 || value < least || value > most {
		b.Fault("must be a whole number from %d to %d", least, most)
		return 0
	}
	return value
}

// Parsed reads a string through parse. An empty string is the zero value.
func Parsed[Value any](b *Body, parse func(string) (Value, error)) Value {
	const longestValue = 4096
	return parseText(b, b.Text(longestValue), parse)
}

// ParsedNumber is Parsed for a value that may also be a JSON number, which parse gets digit for digit.
func ParsedNumber[Value any](b *Body, parse func(string) (Value, error)) Value {
	if b.Kind() == '0' {
		return parseText(b, string(b.Raw()), parse)
	}
	return Parsed(b, parse)
}

func parseText[Value any](b *Body, text string, parse func(string) (Value, error)) (value Value) {
	if text == "" {
		return value
	}
	parsed, err := parse(text)
	if err != nil {
		b.Fault("%s", err)
		return value
	}
	return parsed
}

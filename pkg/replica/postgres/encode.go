package postgres

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica/internal/columns"
)

// checksum is the column of that name. As jsonb keeps neither the order of members nor escapes, the server's bytes
// cannot be made again from a row. So the row keeps their digest, and a hash that ties it to the JSON's values.
type checksum struct {
	content contract.Digest
	// value hashes content and the order. items hashes the items alone, so that an update can leave them untouched.
	value, items uint64
}

func (c checksum) append(out []byte) []byte {
	out = bigEndian.AppendUint64(out, uint64(c.content))
	return bigEndian.AppendUint64(bigEndian.AppendUint64(out, c.value), c.items)
}

// readChecksum gives the zero value for one that was damaged by hand.
func readChecksum(stored []byte) checksum {
	if len(stored) != 24 {
		return checksum{}
	}
	return checksum{contract.Digest(bigEndian.Uint64(stored)), bigEndian.Uint64(stored[8:]), bigEndian.Uint64(stored[16:])}
}

// node says what becomes of a JSON value. A value without one is only hashed.
type node struct {
	members map[string]*node
	// column is the index of the value's column, or -1.
	column int
	// item describes each element of the order's items.
	item *node
}

func describe(columns []column) *node {
	root := &node{members: map[string]*node{}, column: -1}
	for i, c := range columns {
		at := root
		for _, name := range c.path {
			if at.members[name] == nil {
				at.members[name] = &node{members: map[string]*node{}, column: -1}
			}
			at = at.members[name]
		}
		if c.path != nil {
			at.column = i
		}
	}
	return root
}

var (
	orderNode = func() *node {
		order := describe(ordersTable.columns)
		order.members[columns.Items.Field.Name] = &node{column: -1, item: describe(itemsTable.columns)}
		return order
	}()
	dataColumn     = indexOf(ordersTable.columns, "data")
	checksumColumn = indexOf(ordersTable.columns, "checksum")
)

// errNul is worded for the exceptions table.
var errNul = errors.New("its text has the character U+0000, which PostgreSQL cannot store; remove it from the order")

// encoder turns the JSON of orders into rows of the two tables, in one pass.
type encoder struct {
	orders, items tuples

	source  bytes.Buffer
	decoder jsontext.Decoder
	// What follows belongs to the order that is being read. The values are plain text or JSON, by column.
	json                    []byte
	orderValues, itemValues [][]byte
	itemsHash               uint64
	lines                   int64
}

func newEncoder() *encoder {
	return &encoder{
		orderValues: make([][]byte, len(ordersTable.columns)), itemValues: make([][]byte, len(itemsTable.columns)),
	}
}

func (e *encoder) reset() { e.orders, e.items = e.orders[:0], e.items[:0] }

// add appends an order's rows, or nothing if PostgreSQL cannot hold it. content is the digest of the server's bytes.
func (e *encoder) add(id string, json []byte, content contract.Digest) (checksum, error) {
	orders, items := e.orders, e.items
	e.json, e.itemsHash, e.lines = json, 0, 0
	e.source = *bytes.NewBuffer(json)
	e.decoder.Reset(&e.source, jsontext.AllowDuplicateNames(true))
	clear(e.orderValues)
	e.itemValues[0] = []byte(id)

	hash, err := e.read(orderNode, e.orderValues)
	sum := checksum{content: content, value: mix(hash, uint64(content)), items: e.itemsHash}
	if err == nil {
		e.orderValues[dataColumn], e.orderValues[checksumColumn] = json, sum.append(nil)
		e.orders, err = appendRow(e.orders, ordersTable.columns, e.orderValues)
	}
	if err != nil {
		e.orders, e.items = orders, items
	}
	return sum, err
}

// read takes the next value. Its hash does not depend on spaces, escapes or the order of members.
func (e *encoder) read(at *node, values [][]byte) (hash uint64, err error) {
	var text []byte
	switch kind := e.decoder.PeekKind(); kind {
	case '{', '[':
		if _, err := e.decoder.ReadToken(); err != nil {
			return 0, err
		}
		start := e.decoder.InputOffset() - 1
		if kind == '{' {
			hash, err = e.readMembers(at, values)
		} else {
			hash, err = e.readElements(at)
		}
		if err == nil {
			_, err = e.decoder.ReadToken()
		}
		text = e.json[start:e.decoder.InputOffset()]
	default:
		text, err = e.readScalar()
		hash = xxhash.Sum64(text) + uint64(kind)
		if kind == 'n' {
			text = nil
		}
	}
	if at != nil && at.column >= 0 {
		values[at.column] = text
	}
	return hash, err
}

func (e *encoder) readMembers(at *node, values [][]byte) (hash uint64, err error) {
	hash = '{'
	for e.decoder.PeekKind() != '}' {
		name, err := e.readScalar()
		if err != nil {
			return 0, err
		}
		var member *node
		if at != nil {
			member = at.members[string(name)]
		}
		value, err := e.read(member, values)
		if err != nil {
			return 0, err
		}
		hash += mix(xxhash.Sum64(name), value)
	}
	return hash, nil
}

func (e *encoder) readElements(at *node) (hash uint64, err error) {
	hash = '['
	areItems := at != nil && at.item != nil
	for e.decoder.PeekKind() != ']' {
		var element uint64
		if areItems {
			element, err = e.readItem(at.item)
		} else {
			element, err = e.read(nil, nil)
		}
		if err != nil {
			return 0, err
		}
		hash = mix(hash, element)
	}
	if areItems {
		e.itemsHash = hash
	}
	return hash, nil
}

func (e *encoder) readItem(item *node) (hash uint64, err error) {
	e.lines++
	e.itemValues[1] = strconv.AppendInt(e.itemValues[1][:0], e.lines, 10)
	clear(e.itemValues[itemsTable.keyColumns:])
	hash, err = e.read(item, e.itemValues)
	if err == nil {
		e.items, err = appendRow(e.items, itemsTable.columns, e.itemValues)
	}
	return hash, err
}

// readScalar gives a string without its quotes and escapes, and any other value as it is written.
func (e *encoder) readScalar() ([]byte, error) {
	value, err := e.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	end := int(e.decoder.InputOffset())
	text := e.json[end-len(value) : end] // The decoder's own slice lasts only until its next call.
	if text[0] != '"' {
		return text, nil
	}
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1], nil
	}
	text, err = jsontext.AppendUnquote(nil, text)
	if err == nil && slices.Contains(text, 0) {
		err = errNul
	}
	return text, err
}

func mix(a, b uint64) uint64 {
	var both [16]byte
	bigEndian.PutUint64(both[:], a)
	bigEndian.PutUint64(both[8:], b)
	return xxhash.Sum64(both[:])
}

func appendRow(out tuples, columns []column, values [][]byte) (_ tuples, err error) {
	out = bigEndian.AppendUint16(out, uint16(len(columns)))
	for i, value := range values {
		c := &columns[i]
		if value == nil {
			value = c.unset
		}
		out = bigEndian.AppendUint32(out, nullLength)
		if value == nil {
			continue
		}
		start := len(out)
		out, err = c.encode(out, value)
		if err != nil {
			// The error itself would quote the value, which may be personal.
			return nil, fmt.Errorf("its value for the column %s is not of the type %s", c.name, c.sqlType.name)
		}
		bigEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	}
	return out, nil
}

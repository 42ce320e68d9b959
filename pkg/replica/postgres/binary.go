package postgres

import (
	"bytes"
	"encoding/binary"
	"errors"
	"iter"
	"strconv"
	"time"
)

// This file writes PostgreSQL's binary forms, which spare the server the parsing of text. pgx's own encoders need a Go
// value of each column's type, and an allocation for each amount.

var bigEndian = binary.BigEndian

// nullLength stands in the place of a value's length for NULL.
const nullLength = 1<<32 - 1

// epoch is the second from which PostgreSQL counts.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Unix()

func appendText(out, text []byte) ([]byte, error) { return append(out, text...), nil }

func appendJSONB(out, json []byte) ([]byte, error) {
	const version = 1
	return append(append(out, version), json...), nil
}

func appendBigint(out, text []byte) ([]byte, error) {
	number, err := strconv.ParseInt(string(text), 10, 64)
	return bigEndian.AppendUint64(out, uint64(number)), err
}

func appendBoolean(out, text []byte) ([]byte, error) {
	isTrue, err := strconv.ParseBool(string(text))
	if isTrue {
		return append(out, 1), err
	}
	return append(out, 0), err
}

func appendTime(out, text []byte) ([]byte, error) {
	var at time.Time
	err := at.UnmarshalText(text)
	return bigEndian.AppendUint64(out, uint64(at.UnixMicro()-epoch*1e6)), err
}

func appendDate(out, text []byte) ([]byte, error) {
	day, err := time.Parse(time.DateOnly, string(text))
	return bigEndian.AppendUint32(out, uint32((day.Unix()-epoch)/(24*60*60))), err
}

var errNoAmount = errors.New("it is not an amount")

// appendNumeric writes an amount as PostgreSQL itself sends it: in groups of four digits around the point, with no
// group of zeros at either end.
func appendNumeric(out, text []byte) ([]byte, error) {
	const groupDigits, negativeSign, maxLength = 4, 0x4000, 1000
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, decimals, _ := bytes.Cut(text, []byte("."))
	if len(whole) == 0 || len(text) > maxLength {
		return out, errNoAmount
	}
	wholeGroups := (len(whole) + groupDigits - 1) / groupDigits
	groups := make([]uint16, wholeGroups+(len(decimals)+groupDigits-1)/groupDigits)
	place := wholeGroups*groupDigits - len(whole)
	for _, digits := range [][]byte{whole, decimals} {
		for _, digit := range digits {
			if digit < '0' || digit > '9' {
				return out, errNoAmount
			}
			groups[place/groupDigits] += uint16(digit-'0') * [groupDigits]uint16{1000, 100, 10, 1}[place%groupDigits]
			place++
		}
	}
	weight, sign := wholeGroups-1, 0
	for len(groups) > 0 && groups[0] == 0 {
		groups = groups[1:]
		weight--
	}
	for len(groups) > 0 && groups[len(groups)-1] == 0 {
		groups = groups[:len(groups)-1]
	}
	if len(groups) == 0 {
		weight = 0
	} else if negative {
		sign = negativeSign
	}
	for _, header := range []int{len(groups), weight, sign, len(decimals)} {
		out = bigEndian.AppendUint16(out, uint16(header))
	}
	for _, group := range groups {
		out = bigEndian.AppendUint16(out, group)
	}
	return out, nil
}

// tuples are rows in the binary format of COPY: for each row the number of its values, and each value after its length.
type tuples []byte

// What stands before and after the rows of a COPY.
const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
)

// cutValue splits off the first value, together with its length.
func cutValue(data []byte) (value, rest []byte) {
	end := 4
	if length := bigEndian.Uint32(data); length != nullLength {
		end += int(length)
	}
	return data[:end], data[end:]
}

// values yields the index of each value's column, and the value with its length.
func (t tuples) values() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for rest := []byte(t); len(rest) > 0; {
			count := int(bigEndian.Uint16(rest))
			rest = rest[2:]
			for i := range count {
				var value []byte
				value, rest = cutValue(rest)
				if !yield(i, value) {
					return
				}
			}
		}
	}
}

// arrays turns at least one row into a binary array for each column.
func (t tuples) arrays(columns []column) [][]byte {
	const headerBytes = 20
	sizes, rows := make([]int, len(columns)), uint32(0)
	for i, value := range t.values() {
		sizes[i] += len(value)
		if i == 0 {
			rows++
		}
	}
	arrays := make([][]byte, len(columns))
	for i, c := range columns {
		const dimensions, mayHaveNulls, firstIndex = 1, 1, 1
		arrays[i] = make([]byte, 0, headerBytes+sizes[i])
		for _, header := range []uint32{dimensions, mayHaveNulls, c.oid, rows, firstIndex} {
			arrays[i] = bigEndian.AppendUint32(arrays[i], header)
		}
	}
	for i, value := range t.values() {
		arrays[i] = append(arrays[i], value...)
	}
	return arrays
}

// appendRecords appends the rows that record_send wrote. It counts in four bytes, and puts a type before each value.
func (t tuples) appendRecords(records []byte) tuples {
	for len(records) > 0 {
		count := bigEndian.Uint32(records)
		records = records[4:]
		t = bigEndian.AppendUint16(t, uint16(count))
		for range count {
			var value []byte
			value, records = cutValue(records[4:])
			t = append(t, value...)
		}
	}
	return t
}

package importer

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheTallyIsExactBeyondItsMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen, want := newTally(rapid.IntRange(0, 8).Draw(t, "limit")), map[byte]int64{}
		defer seen.close()
		for _, kind := range rapid.SliceOf(rapid.ByteMax(12)).Draw(t, "lines") {
			if got, err := seen.count(lineHash{kind << 4}); err != nil || got != want[kind] {
				t.Fatalf("line %d came %d times before, not %d (%v)", kind, want[kind], got, err)
			}
			want[kind]++
		}
		if len(seen.memory) > seen.limit {
			t.Fatalf("%d lines are in memory", len(seen.memory))
		}
	})
}

func TestTheTallyKeepsEachNamesFirstValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen, first := newTally(rapid.IntRange(0, 8).Draw(t, "limit")), map[byte]byte{}
		defer seen.close()
		for _, name := range rapid.SliceOf(rapid.ByteMax(12)).Draw(t, "names") {
			value := rapid.ByteMax(2).Draw(t, "value")
			_, known := first[name]
			if !known {
				first[name] = value
			}
			repeated, equal, err := seen.compare(lineHash{name}, lineHash{value})
			if err != nil || repeated != known || equal != (first[name] == value) {
				t.Fatalf("name %d: repeated %v, equal %v (%v)", name, repeated, equal, err)
			}
		}
	})
}

func parsed(text, label string) *line {
	var l line
	l.parse([]byte(text), label)
	return &l
}

// Servers keep keys and fingerprints, so these must never change.
func TestKeysAreTheSameInEveryRelease(t *testing.T) {
	const order = `{"currency":"GBP","createdAt":"2020-01-01","items":[{"sku":"A","quantity":1,"unitPrice":2.5}],"metadata":{"a":"b"}}`
	for _, c := range [][2]string{
		{formatKey(formatOne, hashJSON([]byte(`{"b": 1.50, "a": "\u00e9"}`), "x"), 0), "1lbGGpZLftO0ZnDqTaOm7XA0"},
		{parsed(`{"note": "a", "id": "ord_1"}`, "x").key("x"), "1arPr2b639MfO2GDcOYccpQ0"},
		{parsed(order, "x").key("x"), "2XwCBjlRn17T3LbuMK8hI8A0"},
	} {
		if c[0] != c[1] {
			t.Errorf("the key %s has become %s", c[1], c[0])
		}
	}
}

func TestAnOrderHasOneValueHoweverItIsSpelt(t *testing.T) {
	const clean = `{"currency":"GBP","createdAt":"2020-01-01T00:00:00Z","items":[{"sku":"A","quantity":6,"unitPrice":2.5,"taxRate":0.2}]}`
	for _, c := range []struct {
		old, spelt string
		same       bool
	}{
		{"2.5", `"2.5"`, true}, {"2.5", `"2.50"`, true}, {"2.5", "25e-1", true}, {":6", ":6.0", true}, {"0.2", `"0.20"`, true},
		{"GBP", "gbp", true}, {"00Z", "00.000Z", true}, {"T00:00:00Z", "", true}, {"00:00:00Z", "01:00:00+01:00", true},
		{`{"cur`, `{ "note":null, "email":"", "metadata":{}, "charges":[], "shippingAddress":{}, "cur`, true},
		{`{"cur`, `{"total":"15.00","version":3,"cur`, true}, {`"A"`, `"\u0041"`, true},
		{"2.5", "2.51", false}, {`"A"`, `"a"`, false}, {"00Z", "00.001Z", false}, {`"sku"`, `"name"`, false},
		{`{"cur`, `{"note":" ","cur`, false}, {`{"cur`, `{"unknown":1,"cur`, false},
	} {
		spelt := strings.Replace(clean, c.old, c.spelt, 1)
		if same := parsed(spelt, "").value == parsed(clean, "").value; same != c.same {
			t.Errorf("%s is the same order: %v", spelt, same)
		}
	}
}

func TestNumbersShareAKeyExactlyWhenTheyAreEqual(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|10?|10000000000000000[01])(\.[01]{1,2})?([eE][+-]?0?[01])?`)
	rapid.Check(t, func(t *rapid.T) {
		byValue, byKey := map[string]string{}, map[string]string{}
		for _, number := range rapid.SliceOfN(numbers, 30, 30).Draw(t, "numbers") {
			exact, _ := new(big.Rat).SetString(number)
			value, key := exact.String(), fmt.Sprint(hashJSON([]byte(`{"n":[`+number+`]}`), ""))
			if byValue[value] != byKey[key] {
				t.Fatalf("%s equals %q, but has the key of %q", number, byValue[value], byKey[key])
			}
			byValue[value], byKey[key] = number, number
		}
	})
}

package importer

import (
	"math/big"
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

func keyOf(text, label string) string {
	var l line
	l.parse([]byte(text), label)
	return l.key()
}

// Servers keep keys, so these must never change. They hold the first 16 bytes of the SHA-256 of {"a":"é","b":15e-1}x
// and of "ord_1"x.
func TestAKeyIsTheSameInEveryRelease(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1.50, "a": "\u00e9"}`: "1lbGGpZLftO0ZnDqTaOm7XA0",
		`{"a": 1, "id": "ord_1"}`:    "1arPr2b639MfO2GDcOYccpQ0",
	} {
		if got := keyOf(text, "x"); got != want {
			t.Errorf("the key of %s is %s, not %s", text, got, want)
		}
	}
}

func TestOnlyTheOrdersOwnIDStandsForItsContent(t *testing.T) {
	for _, field := range []string{`"id":"17"`, `"metadata":{"id":"ord_1"}`, `"externalId":"ord_1"`} {
		if keyOf(`{`+field+`,"note":"2.5"}`, "") == keyOf(`{`+field+`,"note":"2.50"}`, "") {
			t.Errorf("different lines with %s share a key", field)
		}
	}
}

func TestNumbersShareAKeyExactlyWhenTheyAreEqual(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|10?|10000000000000000[01])(\.[01]{1,2})?([eE][+-]?0?[01])?`)
	rapid.Check(t, func(t *rapid.T) {
		byValue, byKey := map[string]string{}, map[string]string{}
		for _, number := range rapid.SliceOfN(numbers, 30, 30).Draw(t, "numbers") {
			exact, _ := new(big.Rat).SetString(number)
			value, key := exact.String(), keyOf(`{"n":[`+number+`]}`, "")
			if byValue[value] != byKey[key] {
				t.Fatalf("%s equals %q, but has the key of %q", number, byValue[value], byKey[key])
			}
			byValue[value], byKey[key] = number, number
		}
	})
}

package importer

import (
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

// Servers keep keys, so this one must never change. It is the first 16 bytes of the SHA-256 of {"a":"é","b":1.50}.
func TestAKeyIsTheSameInEveryRelease(t *testing.T) {
	l := line{equalBefore: 2}
	l.parse([]byte(`{"b": 1.50, "a": "\u00e9"}`), "")
	if got, want := string(l.appendKey(nil)), "14fHApQtex2Tw-5RPrTk6pQ2"; got != want {
		t.Fatalf("the key is %s, not %s", got, want)
	}
}

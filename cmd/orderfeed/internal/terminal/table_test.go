package terminal

import (
	"bufio"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestATableLinesUpWideTextAndSpellsOutEscapes(t *testing.T) {
	var screen strings.Builder
	table := (&Terminal{out: bufio.NewWriter(&screen)}).Table("NAME", "N")
	table.Row("東京タワー", 1)
	table.Row("\x1b[2J\n", "\u009b\u202e")
	if err := table.Flush(); err != nil {
		t.Fatal(err)
	}
	want := "NAME        N\n東京タワー  1\n" + `\x1b[2J\n   \u009b\u202e` + "\n"
	if screen.String() != want {
		t.Fatalf("got\n%s\nwant\n%s", &screen, want)
	}
}

func TestNoBytesBecomeAControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shown := Escape(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")))
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) {
			t.Fatalf("shown as %q", shown)
		}
	})
}

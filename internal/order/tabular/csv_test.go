package tabular

import "testing"

func TestAFormulaAfterAnotherLocalesSeparatorStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"x;=1+1;": `"x;'=1+1;"`, "a\r\n-b": "\"a\r\n'-b\"", "a; @b": `"a;' @b"`, "a;b,-1\n\n": "\"a;b,-1\n\n\"",
	} {
		if got := string((&CSV{escapeFormulas: true}).appendText(nil, text)); got != want {
			t.Errorf("%q became %q", text, got)
		}
		if got := string(new(CSV).appendText(nil, text)); got != `"`+text+`"` {
			t.Errorf("unescaped, %q became %q", text, got)
		}
	}
}

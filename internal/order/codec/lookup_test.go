package codec

import (
	"testing"
	"unicode"
)

func TestEveryLetterCaseOfAnEmailFoldsToOneSpelling(t *testing.T) {
	for letter := range rune(unicode.MaxRune) {
		other := unicode.SimpleFold(letter)
		if other == letter {
			continue
		}
		folded := FoldEmail(string(letter))
		if FoldEmail(string(other)) != folded || FoldEmail(folded) != folded {
			t.Errorf("%U folds to %+q, that to %+q, and %U to %+q", letter, folded, FoldEmail(folded), other, FoldEmail(string(other)))
		}
	}
	same := map[string]string{"straße@x.de": "STRASSE@X.DE", "rené@x.fr": "RENE\u0301@x.fr", "ılgaz@x.tr": "ILGAZ@X.TR"}
	for email, other := range same {
		if FoldEmail(email) != FoldEmail(other) {
			t.Errorf("%q and %q differ", email, other)
		}
	}
	if FoldEmail("rené@x.fr") == FoldEmail("rene@x.fr") {
		t.Error("an accent was dropped")
	}
}

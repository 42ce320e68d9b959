package money

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// checkParse holds whatever Parse accepts against math/big.
func checkParse(t rapid.TB, text string) bool {
	amount, err := Parse(text)
	if err != nil {
		return false
	}
	want, _ := new(big.Rat).SetString(text)
	for decimals := range 5 {
		formatted := Format(amount, decimals)
		got, _ := new(big.Rat).SetString(string(formatted))
		if again, err := Parse(string(formatted)); err != nil || again != amount || got.Cmp(want) != 0 {
			t.Fatalf("%q became %q, then %q", text, formatted, again)
		}
	}
	if !Fits(Line(contract.Item{Quantity: 1, UnitPrice: amount})) {
		t.Fatalf("%q does not fit", amount)
	}
	return true
}

func TestEveryAmountWithinTheBoundsKeepsItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if text := rapid.StringMatching(`-?[0-9]{1,32}(\.[0-9]{1,6}0*)?`).Draw(t, "text"); !checkParse(t, text) {
			t.Fatalf("%q was refused", text)
		}
	})
}

func TestAmbiguousAndOversizedAmountsAreRefused(t *testing.T) {
	for _, text := range []string{"", ".", "-", "1,234", "1 000", "£1", "0x10", "NaN", "--1", "1.2.3", "1e", "1e32", "1e-7",
		"1e9999", "0.0000001", "١"} {
		if amount, err := Parse(text); err == nil {
			t.Errorf("%q was read as %q", text, amount)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-02.550")
	f.Add("1.5e+3")
	f.Fuzz(func(t *testing.T, text string) { checkParse(t, text) })
}

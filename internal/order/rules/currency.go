package rules

import (
	"fmt"
	"strings"

	current "github.com/bojanz/currency"
	historic "golang.org/x/text/currency"

	"github.com/orderfeed/orderfeed/internal/api/input"
)

func parseCurrency(text string) (string, error) {
	code := strings.ToUpper(strings.TrimSpace(text))
	if _, known := currencyDecimals(code); !known {
		return "", fmt.Errorf("%q is not an ISO 4217 currency code such as GBP", input.Clip(text))
	}
	return code, nil
}

// currencyDecimals knows withdrawn currencies too, for orders brought from elsewhere. XXX and XTS stand for no currency
// and for a test.
func currencyDecimals(code string) (decimals int, known bool) {
	if digits, known := current.GetDigits(code); known {
		return int(digits), true
	}
	unit, err := historic.ParseISO(code)
	decimals, _ = historic.Standard.Rounding(unit)
	return decimals, err == nil && code != "XXX" && code != "XTS"
}

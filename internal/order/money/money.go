// Package money is exact arithmetic on amounts that fit DECIMAL(38,6). No amount passes through a float.
package money

import (
	"errors"
	"regexp"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// The precision of an amount.
const (
	Decimals    = 6
	WholeDigits = 32
)

var (
	errNotDecimal = errors.New(`must be a decimal amount with a point and no grouping, such as "1234.50"`)
	errTooPrecise = errors.New("must have at most 6 decimals")
	// ErrTooLarge is returned for an amount that does not fit.
	ErrTooLarge = errors.New("must have at most 32 digits before the point")

	// The bounds keep a hostile exponent or length from costing time.
	scientific = regexp.MustCompile(`^[+-]?\d{1,64}(\.\d{1,64})?[eE][+-]?\d{1,3}$`)
)

// Parse checks an amount and returns it in its shortest form, without an exponent.
func Parse(text string) (contract.Money, error) {
	if strings.ContainsAny(text, "eE") && scientific.MatchString(text) {
		text = decimal.RequireFromString(text).String()
	}
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	if whole == "" && fraction == "" || !onlyDigits(whole) || !onlyDigits(fraction) {
		return "", errNotDecimal
	}
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	switch {
	case len(whole) > WholeDigits:
		return "", ErrTooLarge
	case len(fraction) > Decimals:
		return "", errTooPrecise
	case whole == "" && fraction == "":
		return "0", nil
	case whole == "":
		whole = "0"
	}
	if negative {
		whole = "-" + whole
	}
	return contract.Money(strings.TrimSuffix(whole+"."+fraction, ".")), nil
}

// ParseRate is Parse for a rate, which keeps the decimals that it was written with.
func ParseRate(text string) (contract.Money, error) {
	rate, err := Parse(text)
	if err != nil || strings.ContainsAny(text, "eE") {
		return rate, err
	}
	_, fraction, _ := strings.Cut(text, ".")
	return Format(rate, min(len(fraction), Decimals)), nil
}

func onlyDigits(text string) bool { return strings.TrimLeft(text, "0123456789") == "" }

// Format writes an amount with as many decimals as it needs, but no fewer than its currency has.
func Format(amount contract.Money, currencyDecimals int) contract.Money {
	whole, fraction, _ := strings.Cut(string(amount), ".")
	fraction = strings.TrimRight(fraction, "0")
	padding := "000000"[:max(0, currencyDecimals-len(fraction))]
	return contract.Money(strings.TrimSuffix(whole+"."+fraction+padding, "."))
}

// Value is the number of an amount that has passed Parse. An unset amount is zero.
func Value(amount contract.Money) decimal.Decimal {
	if amount == "" {
		return decimal.Decimal{}
	}
	return decimal.RequireFromString(string(amount))
}

// Sum skips the terms that are zero. Most are, and each addition allocates.
func Sum(terms ...decimal.Decimal) (sum decimal.Decimal) {
	for _, term := range terms {
		if sum.IsZero() {
			sum = term
		} else if !term.IsZero() {
			sum = sum.Add(term)
		}
	}
	return sum
}

// Line is an item's quantity times its price.
func Line(item contract.Item) decimal.Decimal {
	return Value(item.UnitPrice).Mul(decimal.NewFromInt(item.Quantity))
}

// Fits reports whether the result of a calculation is within an amount's bounds.
func Fits(value decimal.Decimal) bool { return value.NumDigits()+int(value.Exponent()) <= WholeDigits }

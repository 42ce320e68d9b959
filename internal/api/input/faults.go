// Package input reads what callers send, in JSON bodies and query strings. It goes on past a faulty value, so that one
// error names every fault, and it reads the spellings that people really use wherever they are unambiguous.
package input

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	// MaxFaults is above what an order of the most items has with every field wrong.
	MaxFaults = 25_000
	// maxEcho is how much of a caller's text an error repeats.
	maxEcho = 100
)

// Faults collects what is wrong with a request.
type Faults []contract.Detail

// Add notes a fault.
func (f *Faults) Add(field, format string, args ...any) {
	if len(*f) < MaxFaults {
		*f = append(*f, contract.Detail{Field: field, Reason: fmt.Sprintf(format, args...)})
	}
}

// Has reports whether the field has a fault.
func (f Faults) Has(field string) bool {
	return slices.ContainsFunc(f, func(detail contract.Detail) bool { return detail.Field == field })
}

// Err is nil without faults, and otherwise an error with the code.
func (f Faults) Err(code contract.Code) error {
	if len(f) == 0 {
		return nil
	}
	return contract.FieldError(code, f...)
}

// Clip shortens a caller's text for use in an error.
func Clip(text string) string {
	if len(text) > maxEcho {
		text = text[:maxEcho] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func checkLength(text string, limit int) error {
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		return fmt.Errorf("must have at most %d characters", limit)
	}
	return nil
}

package importer

import (
	"bytes"
	"crypto/sha256"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// identify hashes what makes a line the same order in another file. That is its id, if it came from a server, since
// the rest changes with each version. Otherwise it is the whole of order, a formatted object, with numbers in one spelling.
func identify(order jsontext.Value, label string) (id string, hash lineHash) {
	// An object and a string both show their own end, so the label needs no separator.
	sum := func(identity []byte) lineHash {
		whole := sha256.Sum256(append(identity, label...))
		return lineHash(whole[:])
	}
	content, copied := make([]byte, 0, len(order)+len(label)+32), 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(order), jsontext.AllowDuplicateNames(true)) // formatting has checked them
	for {
		start := int(decoder.InputOffset())
		token, err := decoder.ReadToken()
		if err != nil { // the end, as order is valid
			return "", sum(append(content, order[copied:]...))
		}
		switch end := int(decoder.InputOffset()); {
		case token.Kind() == '0':
			number := token.String()
			content = append(content, order[copied:end-len(number)]...)
			content = appendNumber(content, number)
			copied = end
		case decoder.StackDepth() == 1 && bytes.HasPrefix(order[start:], []byte(`:"ord_`)) && decoder.StackPointer() == "/id":
			return token.String(), sum(append(content[:0], order[start+1:end]...))
		}
	}
}

// appendNumber writes a JSON number as its significant digits and an exponent, so 2.50, 2.5 and 0.25E1 are all 25e-1.
// A float would make different prices equal.
func appendNumber(to []byte, number string) []byte {
	mantissa, power, hasPower := strings.Cut(strings.ToLower(number), "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if hasPower && err != nil { // far beyond any order's
		return append(to, number...)
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "-0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return append(to, '0')
	}
	if number[0] == '-' {
		to = append(to, '-')
	}
	exponent += int64(len(digits) - len(significant) - len(fraction))
	return strconv.AppendInt(append(append(to, significant...), 'e'), exponent, 10)
}

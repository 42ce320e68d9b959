// Package cell reads numbers and times as people and spreadsheets write them. It never guesses: a value with two
// readings gives a Question, which names the flag that settles it.
package cell

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"

	"github.com/orderfeed/orderfeed/internal/order/money"
)

// Question is the error for a value that has two readings.
type Question string

func (q Question) Error() string { return string(q) }

// Mark is what stands before a number's decimals.
type Mark string

// The decimal marks.
const (
	Point Mark = "point"
	Comma Mark = "comma"
)

// floatDigits is how many significant digits a float64 always keeps.
const floatDigits = 15

var errNotNumber = errors.New("is not a number")

// Numbers reads the numbers of one table.
type Numbers struct {
	// Mark is the decimal mark, if the user has named it.
	Mark Mark
	// CommaLikely says that the table comes from where decimal commas are usual.
	CommaLikely bool

	point, comma marksSeen
}

// marksSeen says in which roles the table's clear numbers use a character.
type marksSeen struct{ decimal, grouping bool }

// written is a number split into its parts.
type written struct {
	negative, percent bool
	// digits may hold points and commas, and an exponent.
	digits, unit string
}

var (
	decorated = regexp.MustCompile(`^([-+(]?) *([A-Z]{0,3}\p{Sc}|[A-Z]{3})? *(-?)(\d[\d.,' ]*|[.,]\d+)([eE][-+]?\d{1,3})?` +
		` *(\p{Sc}|[A-Z]{3}|%)? *([-)]?)$`)
	spaced  = regexp.MustCompile(`^\d{1,3}([' ]\d{3})+([.,]\d*)?$`)
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(([.,]\d{3})*|(,\d\d)+,\d{3})$`) // The second form is India's.

	plainSigns = strings.NewReplacer("\u2212", "-", "\u2013", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")
)

func split(text string) (written, error) {
	digits, negative := strings.CutPrefix(text, "-")
	if isPlain(strings.TrimSuffix(digits, StoredSuffix)) {
		return written{negative: negative, digits: digits}, nil
	}
	parts := decorated.FindStringSubmatch(plainSigns.Replace(width.Fold.String(text)))
	if parts == nil {
		return written{}, errNotNumber
	}
	digits = strings.TrimSpace(parts[4])
	if spaced.MatchString(digits) {
		digits = strings.NewReplacer(" ", "", "'", "").Replace(digits)
	} else if strings.ContainsAny(digits, " '") {
		return written{}, errNotNumber
	}
	signs := parts[1] + parts[3] + parts[7]
	negative = signs == "-" || signs == "()"
	if !negative && signs != "" && signs != "+" || parts[2] != "" && parts[6] != "" {
		return written{}, errNotNumber
	}
	number := written{negative: negative, percent: parts[6] == "%", digits: digits + strings.ToLower(parts[5])}
	if !number.percent {
		number.unit = parts[2] + parts[6]
	}
	return number, nil
}

// simple is the shortest form of a number such as 12 or 2.50, and empty for any other text. Most numbers are simple, and
// reading them here takes a third off the time for a table.
func simple[Text string | []byte](text Text) (shortest Text, hasPoint bool) {
	point := len(text)
	for i := range len(text) {
		if text[i] == '.' && point == len(text) {
			point = i
		} else if text[i] < '0' || text[i] > '9' {
			return shortest, false
		}
	}
	if point == 0 || point > floatDigits || point > 1 && text[0] == '0' || len(text) > point+len(".00") {
		return shortest, false
	}
	end := len(text)
	for end > point && (text[end-1] == '0' || text[end-1] == '.') {
		end--
	}
	return text[:end], point < len(text)
}

// isPlain finds a number without a sign, a unit or spaces, which needs no pattern.
func isPlain(digits string) bool {
	for i := range len(digits) {
		if char := digits[i]; (char < '0' || char > '9') && (i == 0 || char != '.' && char != ',') {
			return false
		}
	}
	return digits != ""
}

// marks finds a number's decimal and grouping marks. Either may be 0. In 1,234 the one mark may be either.
func marks(digits string) (decimalMark, groupingMark byte, doubtful bool) {
	last := strings.LastIndexAny(digits, ".,")
	if last < 0 {
		return 0, 0, false
	}
	first := strings.IndexAny(digits, ".,")
	switch {
	case first == last:
		return digits[last], 0, len(digits)-last == 4 && first >= 1 && first <= 3 && digits[0] != '0' && !strings.Contains(digits, "e")
	case digits[first] == digits[last]:
		return 0, digits[first], false
	}
	return digits[last], digits[first], false
}

// Observe notes what a number shows of the table's marks. It returns the mark of a doubtful number, which can be read
// only when the whole table has been observed, and otherwise 0.
func (n *Numbers) Observe(text []byte) (doubtfulMark rune) {
	if shortest, hasPoint := simple(text); len(shortest) > 0 {
		n.point.decimal = n.point.decimal || hasPoint
		return 0
	}
	number, err := split(string(text))
	if err != nil || isStored(number) {
		return 0
	}
	decimalMark, groupingMark, doubtful := marks(number.digits)
	if doubtful {
		return rune(decimalMark)
	}
	n.point.decimal, n.point.grouping = n.point.decimal || decimalMark == '.', n.point.grouping || groupingMark == '.'
	n.comma.decimal, n.comma.grouping = n.comma.decimal || decimalMark == ',', n.comma.grouping || groupingMark == ','
	return 0
}

// StoredSuffix marks a number that a workbook stores as one. It has a point, whatever the numbers typed as text have.
const StoredSuffix = "e0"

func isStored(number written) bool { return strings.HasSuffix(number.digits, StoredSuffix) }

// groups decides whether the mark of a doubtful number stands between thousands.
func (n *Numbers) groups(mark byte) (bool, error) {
	own, other := n.point, n.comma
	if mark == ',' {
		own, other = other, own
	}
	asDecimal, asGrouping := own.decimal || other.grouping, own.grouping || other.decimal
	switch {
	case n.Mark != "":
		return (n.Mark == Comma) != (mark == ','), nil
	case own.grouping && !asDecimal:
		return true, nil
	case !asGrouping && (asDecimal || mark == '.' && !n.CommaLikely):
		return false, nil
	}
	thousands, decimals := Point, Comma
	if mark == '.' {
		thousands, decimals = Comma, Point
	}
	return false, Question(fmt.Sprintf(
		"has two readings; add --decimal %s if %q separates thousands, or --decimal %s if decimals follow it", thousands, mark, decimals))
}

// Number is the value of a cell.
type Number struct {
	// Decimal has a point and no grouping.
	Decimal string
	// Shortest is set for a simple number. It is what money.Parse would make of Decimal.
	Shortest string
	// Unit is the currency's sign or code, if the cell has one.
	Unit    string
	Percent bool
}

// Read reads a number, and rounds floating-point noise away.
func (n *Numbers) Read(text string) (Number, error) {
	if shortest, _ := simple(text); shortest != "" && n.Mark != Comma {
		return Number{Decimal: text, Shortest: shortest}, nil
	}
	number, err := split(text)
	if err != nil {
		return Number{}, err
	}
	digits := strings.TrimSuffix(number.digits, StoredSuffix)
	if !isStored(number) {
		digits, err = n.withPoint(digits)
	}
	if err != nil {
		return Number{}, err
	}
	_, fraction, _ := strings.Cut(digits, ".")
	if len(fraction) > money.Decimals || number.percent || strings.Contains(digits, "e") {
		digits, err = calculate(digits, number.percent)
	}
	if number.negative {
		digits = "-" + digits
	}
	return Number{Decimal: digits, Unit: number.unit, Percent: number.percent}, err
}

func (n *Numbers) withPoint(digits string) (string, error) {
	decimalMark, groupingMark, doubtful := marks(digits)
	if doubtful {
		groups, err := n.groups(decimalMark)
		if err != nil {
			return "", err
		}
		if groups {
			decimalMark, groupingMark = 0, decimalMark
		}
	}
	if n.Mark == Point && (decimalMark == ',' || groupingMark == '.') || n.Mark == Comma && (decimalMark == '.' || groupingMark == ',') {
		return "", fmt.Errorf("does not fit --decimal %s", n.Mark)
	}
	if groupingMark == 0 {
		return strings.Replace(digits, ",", ".", 1), nil
	}
	whole, fraction := digits, ""
	if decimalMark != 0 {
		at := strings.IndexByte(digits, decimalMark)
		whole, fraction = digits[:at], "."+digits[at+1:]
	}
	if !grouped.MatchString(whole) {
		return "", errNotNumber
	}
	return strings.ReplaceAll(whole, string(groupingMark), "") + fraction, nil
}

func calculate(digits string, percent bool) (string, error) {
	const longest = 400 // Longer digits would only cost time.
	if len(digits) > longest {
		return "", errNotNumber
	}
	value, err := decimal.NewFromString(digits)
	if err != nil {
		return "", errNotNumber
	}
	if percent {
		value = value.Shift(-2)
	}
	// An amount that fits is exact, however many digits it has.
	wholeDigits := value.NumDigits() + int(value.Exponent())
	if !value.Equal(value.Truncate(money.Decimals)) && wholeDigits < floatDigits {
		value = value.Round(int32(floatDigits - wholeDigits))
	}
	return value.String(), nil
}

// FitsCurrency reports whether a Number's unit can stand for the currency.
func FitsCurrency(unit, currency string) bool {
	switch {
	case !strings.ContainsFunc(unit, unicode.IsSymbol):
		return unit == currency
	case unit == "€" || currency == "EUR":
		return unit == "€" && currency == "EUR"
	case unit == "£" || currency == "GBP":
		return unit == "£" && strings.HasSuffix(currency, "P")
	}
	return true // Many currencies share the other signs.
}

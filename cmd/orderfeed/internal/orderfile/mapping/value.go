package mapping

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile/cell"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// value is what a cell means. Two spellings of one value have the same text. A blank has none.
type value struct {
	text    string
	at      contract.Time
	integer int64
	byKey   map[string]string
	// unit is the currency that an amount was written with.
	unit string
}

// valueReader reads the cells of one table.
type valueReader struct {
	numbers cell.Numbers
	times   cell.Times
}

// blanks are how programs write a missing value. In a column of text they are text.
var blanks = []string{"-", "NULL", "null", `\N`, "N/A", "n/a", "NA", "NaN", "nan", "NaT", "None"}

func (r *valueReader) read(t *target, text string) (v value, err error) {
	if t.kind != schema.Text && len(text) <= 4 && (text[0] < '0' || text[0] > '9') && slices.Contains(blanks, text) {
		return v, nil
	}
	//exhaustive:enforce
	switch t.kind {
	case schema.Text:
		v.text = text
	case schema.Currency:
		v.text = strings.ToUpper(text)
	case schema.Choice:
		v.text = strings.ToUpper(text)
		if !slices.Contains(t.field.Choices, v.text) {
			err = fmt.Errorf("is not one of %s; to keep the column as text, add --map metadata.%s=COLUMN",
				strings.Join(t.field.Choices, ", "), t.field.Name)
		}
	case schema.Date:
		v.text, err = r.times.ReadDate(text)
	case schema.Time:
		v.text = text
		v.at.Time, err = r.times.Read(text)
	case schema.Money, schema.Integer:
		return r.readNumber(t, text)
	case schema.Boolean:
		v.text, err = readBoolean(text)
	case schema.Map:
		v.text = text
		v.byKey, err = readMap(text)
	case schema.List, schema.Object:
		v.text = text
		if text[0] != '[' || !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
			err = errors.New("is not a JSON array")
		}
	}
	return v, err
}

func (r *valueReader) readNumber(t *target, text string) (value, error) {
	number, err := r.numbers.Read(text)
	v := value{text: number.Decimal, unit: number.Unit}
	switch {
	case err != nil:
	case t.field != nil && t.field.Rate:
		err = parseInPlace(&v.text, money.ParseRate)
	case number.Percent:
		err = errors.New("is a percentage, and this field needs an amount")
	case number.Shortest != "":
		v.text = number.Shortest
	default:
		err = parseInPlace(&v.text, money.Parse)
	}
	if err != nil || t.kind == schema.Money {
		return v, err
	}
	if strings.Contains(v.text, ".") {
		return v, errors.New("is not a whole number; for a fraction, count in a smaller unit, such as grams")
	}
	v.integer, err = strconv.ParseInt(v.text, 10, 64)
	if err != nil {
		return v, errors.New("is too large")
	}
	return v, nil
}

func parseInPlace(text *string, parse func(string) (contract.Money, error)) error {
	amount, err := parse(*text)
	*text = string(amount)
	return err
}

func readMap(text string) (byKey map[string]string, err error) {
	if json.Unmarshal([]byte(text), &byKey) != nil {
		return nil, errors.New(`is not a JSON object of texts, such as {"size":"M"}`)
	}
	return byKey, nil
}

func readBoolean(text string) (string, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "1":
		return "true", nil
	case "false", "no", "n", "0":
		return "false", nil
	}
	return "", errors.New("is not true or false")
}

// put stores a value in the target's field, given the order or the item. Lists stay JSON text, which the encoder adds.
func (t *target) put(v *value, in schema.Record) {
	if t.field == nil || v.text == "" {
		return
	}
	record := t.record(in)
	//exhaustive:enforce
	switch t.field.Kind {
	case schema.Text, schema.Choice, schema.Currency, schema.Date, schema.Money:
		*t.field.Text(record) = v.text
	case schema.Time:
		*t.field.Time(record) = v.at
	case schema.Integer:
		*t.field.Integer(record) = v.integer
	case schema.Boolean:
		*t.field.Boolean(record) = v.text == "true"
	case schema.Map:
		byKey := t.field.Map(record)
		if *byKey == nil {
			*byKey = map[string]string{}
		}
		maps.Copy(*byKey, v.byKey)
		if t.key != "" {
			(*byKey)[t.key] = v.text
		}
	case schema.List, schema.Object:
	}
}

var (
	// damagedID is what a spreadsheet leaves of a long number, or of a failed formula.
	damagedID = regexp.MustCompile(`^(\d[.,]\d+E\+\d\d|#(N/A|[A-Z/0]+!|NAME\?))$`)
	// guardedFormula finds the apostrophe with which a CSV for spreadsheets keeps text from being run.
	guardedFormula = regexp.MustCompile(`(^|[;\r\n])' *[-=+@\t\r\n＝＋－＠]`)
)

// checkText refuses text that was changed on its way here.
func (t *Table) checkText(b *binding, text string) error {
	switch {
	case !t.exact && b.isID() && strings.ContainsAny(text, "+#") && damagedID.MatchString(text):
		return errors.New("was damaged by a spreadsheet; export the file again, or give the column the format Text before you open it")
	case t.guardsFormulas && strings.Contains(text, "'") && guardedFormula.MatchString(text):
		return errors.New("may have an apostrophe that was added for spreadsheets; export again with --no-escape-formulas")
	}
	return nil
}

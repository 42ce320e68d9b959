package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"strconv"

	"github.com/orderfeed/orderfeed/internal/order/codec"
	"github.com/orderfeed/orderfeed/internal/order/money"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/contract/schema"
)

// A key or a fingerprint begins with its format. Servers keep both, so a change in how they are made would double the
// orders of every file that is imported again.
const (
	// formatOne hashes JSON: an order's id, or its whole line.
	formatOne = "1"
	// formatTwo hashes an order's value.
	formatTwo = "2"
)

// lineHash is long enough that different lines never share one.
type lineHash [16]byte

// hashWithLabel needs no separator, as each kind of content shows its own end.
func hashWithLabel(content []byte, label string) lineHash {
	whole := sha256.Sum256(append(content, label...))
	return lineHash(whole[:])
}

// hashValue is the same for every spelling of an order. It changes the order.
func hashValue(order *contract.Order, label string) lineHash {
	schema.Of(order).Walk(func(field *schema.Field, record schema.Record) {
		if field.SetBy == schema.ByServer {
			field.Clear(record)
		} else if field.Rate && field.IsSet(record) {
			*field.Money(record) = money.Format(*field.Money(record), 0)
		}
	})
	return hashWithLabel(append(codec.AppendValue(make([]byte, 0, 2048), order), 0), label)
}

func formatKey(format string, hash lineHash, equalBefore int64) string {
	return format + base64.RawURLEncoding.EncodeToString(hash[:]) + strconv.FormatInt(equalBefore, 10)
}

// key is how the server finds a line's order again. An order with an externalId needs none.
func (l *line) key(label string) string {
	switch {
	case l.externalID != "":
		return ""
	case l.id != "":
		return formatKey(formatOne, hashWithLabel([]byte(`"`+l.id+`"`), label), 0)
	}
	return formatKey(formatTwo, l.value, l.equalBefore)
}

func (l *line) fingerprint() string { return formatKey(formatTwo, l.value, 0) }

// name is the line's externalId or id, or "" if it is known by its value.
func (l *line) name() string { return cmp.Or(l.externalID, l.id) }

package erasure

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/orderfeed/orderfeed/internal/order/codec"
)

// Person is the hash of a customer id or of an email address. With it, an erasure can recognize the value in a copy after
// it has removed the value from the orders.
type Person string

// Persons hashes those of the two values that are set.
func Persons(customerID, email string) (persons []Person) {
	if customerID != "" {
		persons = append(persons, hash("c"+customerID))
	}
	if email != "" {
		persons = append(persons, hash(codec.EmailKey(email)))
	}
	return persons
}

func hash(text string) Person {
	sum := sha256.Sum256([]byte(text))
	return Person(base64.RawURLEncoding.EncodeToString(sum[:18]))
}

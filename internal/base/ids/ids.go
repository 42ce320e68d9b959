// Package ids makes the ids of resources. An id is a prefix, a time, a counter and 80 random bits, so ids of one kind
// sort by time and cannot be guessed.
package ids

import (
	"crypto/rand"
	"encoding/base32"
	"strings"
	"sync/atomic"
	"time"
)

const (
	alphabet      = "0123456789abcdefghjkmnpqrstvwxyz"
	timeDigits    = 10
	counterDigits = 4
	randomBytes   = 10
	length        = timeDigits + counterDigits + randomBytes*8/5
)

var (
	encoding = base32.NewEncoding(alphabet)
	// Counting from year 1 keeps imported times before 1970 in order.
	origin  = time.Time{}.UnixMilli()
	counter atomic.Int64
)

// New makes an id for the present moment.
func New(prefix string) string { return At(prefix, time.Now(), counter.Add(1)) }

// At makes an id that sorts by the time, and within one millisecond by the low bits of rank.
func At(prefix string, at time.Time, rank int64) string {
	var random [randomBytes]byte
	_, _ = rand.Read(random[:])
	id := appendDigits(appendTime(make([]byte, 0, 48), prefix, at), rank, counterDigits)
	return string(encoding.AppendEncode(id, random[:]))
}

// Bound sorts after every id of an earlier time and before every other.
func Bound(prefix string, at time.Time) string { return string(appendTime(nil, prefix, at)) }

// Valid reports whether id has the form of an id with the prefix.
func Valid(prefix, id string) bool {
	rest, found := strings.CutPrefix(id, prefix)
	return found && len(rest) == length && strings.Trim(rest, alphabet) == ""
}

func appendTime(id []byte, prefix string, at time.Time) []byte {
	return appendDigits(append(id, prefix...), at.UnixMilli()-origin, timeDigits)
}

func appendDigits(id []byte, value int64, digits int) []byte {
	for shift := 5 * (digits - 1); shift >= 0; shift -= 5 {
		id = append(id, alphabet[value>>shift&31])
	}
	return id
}

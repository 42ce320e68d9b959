package contract

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// Digest identifies a set of order versions. It is the sum, modulo 2^64, of each member's OrderDigest, so members
// are added and removed with + and - in any order. It is written as 16 hex digits.
type Digest uint64

// OrderDigest is the digest of the set that holds one version of one order: the first 8 bytes of the SHA-256 of
// "ID:VERSION".
func OrderDigest[ID string | []byte](id ID, version int64) Digest {
	text := append(make([]byte, 0, 64), id...)
	sum := sha256.Sum256(strconv.AppendInt(append(text, ':'), version, 10))
	return Digest(binary.BigEndian.Uint64(sum[:]))
}

func (d Digest) String() string { return fmt.Sprintf("%016x", uint64(d)) }

// MarshalText writes 16 hex digits.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads hex digits.
func (d *Digest) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 16, 64)
	*d = Digest(value)
	return err
}

// State sums up a tenant's live orders at one sequence.
type State struct {
	Count  int64  `json:"count"`
	Digest Digest `json:"digest"`
}

// HeadState answers GET /v1/order-digest: the State after every acknowledged write.
type HeadState struct {
	State
	Sequence   int64  `json:"sequence"`
	FeedCursor string `json:"feedCursor"`
}

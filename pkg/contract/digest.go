package contract

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
)

// Digest identifies a set of order versions. It is the sum, modulo 2^64, of each member's OrderDigest or of each
// member's ContentDigest, so members are added and removed with + and - in any order. It is written as 16 hex digits.
type Digest uint64

// OrderDigest is the digest of the set that holds one version of one order: the first 8 bytes of the SHA-256 of
// "ID:VERSION".
func OrderDigest[ID string | []byte](id ID, version int64) Digest {
	text := append(make([]byte, 0, 64), id...)
	sum := sha256.Sum256(strconv.AppendInt(append(text, ':'), version, 10))
	return Digest(binary.BigEndian.Uint64(sum[:]))
}

// ContentDigest is the content digest of the set that holds one order: the first 8 bytes of the SHA-256 of its JSON,
// exactly as the server sent it and without a line end.
func ContentDigest(json []byte) Digest {
	sum := sha256.Sum256(json)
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
	// ContentDigest is the sum of every live order's ContentDigest.
	ContentDigest Digest `json:"contentDigest"`
	Sequence      int64  `json:"sequence"`
	FeedCursor    string `json:"feedCursor"`
}

// SnapshotState sums up all of a tenant's live orders at an export's sequence, whatever the export's filter.
type SnapshotState struct {
	State
	// ContentDigest is as in HeadState. It is nil for a past state (asOf), and for an export of database format 1.
	ContentDigest *Digest `json:"contentDigest"`
}

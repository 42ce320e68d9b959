package orderstore

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/rand/v2"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Position is a place in a tenant's commit order.
type Position struct {
	// Epoch is the ID of the tenant's Epoch.
	Epoch    int64 `bson:"epoch"`
	Sequence int64 `bson:"seq"`
	// Tag is a random number of the version with the sequence. After a restore the lost sequences are used again, with
	// other tags, so a lost position is never taken for the new one. It is 0 for a version of database format 1.
	Tag int32 `bson:"tag"`
}

// AnyTag stands for a tag that the reader does not know yet. No cursor has it.
const AnyTag = -1

// NewTag makes a version's tag.
func NewTag() int32 { return 1 + rand.Int32N(math.MaxInt32) }

// CheckTag fails with CURSOR_EXPIRED if the version that now has the position's sequence has another tag.
func (p Position) CheckTag(stored int32) error {
	if p.Tag != stored && p.Tag != AnyTag {
		return ErrOtherHistory()
	}
	return nil
}

// A cursor is its format, epoch, sequence, tag and checksum. Format 1 has no tag, and is the cursor of tag 0, so that
// the events of database format 1 keep their bytes.
const (
	untaggedFormat, untaggedBytes = 1, 1 + 8 + 8 + 4
	taggedFormat, taggedBytes     = 2, untaggedBytes + 4
)

// ErrNotFeedCursor is ParseCursor's reason for refusing a text.
var ErrNotFeedCursor = errors.New("is not a feed cursor of this tenant")

// Cursor is the position's feed cursor.
func (p Position) Cursor(tenant string) string { return string(p.AppendCursor(nil, tenant)) }

// AppendCursor appends the position's feed cursor. It has a checksum but no signature: a tenant may read from any of
// its own positions, so forging one gains nothing.
func (p Position) AppendCursor(text []byte, tenant string) []byte {
	raw := append(make([]byte, 0, 96), untaggedFormat)
	raw = binary.BigEndian.AppendUint64(raw, uint64(p.Epoch))
	raw = binary.BigEndian.AppendUint64(raw, uint64(p.Sequence))
	if p.Tag != 0 {
		raw[0] = taggedFormat
		raw = binary.BigEndian.AppendUint32(raw, uint32(p.Tag))
	}
	raw = binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(append(raw, tenant...)))
	return base64.RawURLEncoding.AppendEncode(text, raw)
}

// ParseCursor reads a tenant's feed cursor. It does not tell whether the position is still retained.
func ParseCursor(tenant, cursor string) (Position, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != untaggedBytes && len(raw) != taggedBytes {
		return Position{}, ErrNotFeedCursor
	}
	position := Position{Epoch: int64(binary.BigEndian.Uint64(raw[1:])), Sequence: int64(binary.BigEndian.Uint64(raw[9:]))}
	if len(raw) == taggedBytes {
		position.Tag = int32(binary.BigEndian.Uint32(raw[17:]))
	}
	if position.Sequence < 0 || position.Tag < 0 || position.Cursor(tenant) != cursor {
		return Position{}, ErrNotFeedCursor
	}
	return position, nil
}

// ErrOtherHistory is the answer to a position that a restore or a reset has undone.
func ErrOtherHistory() error {
	return expired("The cursor is from another history: the server's data was restored or reset")
}

func expired(cause string) error {
	return contract.Errorf(contract.CodeCursorExpired,
		"%s. Load a new snapshot, with POST /v1/exports or by walking GET /v1/orders, and go on from its feedCursor.", cause)
}

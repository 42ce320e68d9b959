package orderstore

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"

	"github.com/orderfeed/orderfeed/pkg/contract"
)

// Position is a place in a tenant's commit order. The epoch names the history, and changes with a feed reset.
type Position struct {
	Epoch    int64 `bson:"epoch"`
	Sequence int64 `bson:"seq"`
}

const (
	cursorVersion = 1
	cursorBytes   = 1 + 8 + 8 + 4
)

// ErrNotFeedCursor is ParseCursor's reason for refusing a text.
var ErrNotFeedCursor = errors.New("is not a feed cursor of this tenant")

// Cursor is the position's feed cursor.
func (p Position) Cursor(tenant string) string { return string(p.AppendCursor(nil, tenant)) }

// AppendCursor appends the position's feed cursor. It has a checksum but no signature: a tenant may read from any of
// its own positions, so forging one gains nothing.
func (p Position) AppendCursor(text []byte, tenant string) []byte {
	raw := append(make([]byte, 0, 96), cursorVersion)
	raw = binary.BigEndian.AppendUint64(raw, uint64(p.Epoch))
	raw = binary.BigEndian.AppendUint64(raw, uint64(p.Sequence))
	raw = binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(append(raw, tenant...)))
	return base64.RawURLEncoding.AppendEncode(text, raw)
}

// ParseCursor reads a tenant's feed cursor. It does not tell whether the position is still retained.
func ParseCursor(tenant, cursor string) (Position, error) {
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(raw) != cursorBytes {
		return Position{}, ErrNotFeedCursor
	}
	position := Position{Epoch: int64(binary.BigEndian.Uint64(raw[1:])), Sequence: int64(binary.BigEndian.Uint64(raw[9:]))}
	if position.Sequence < 0 || position.Cursor(tenant) != cursor {
		return Position{}, ErrNotFeedCursor
	}
	return position, nil
}

func expired(cause string) error {
	return contract.Errorf(contract.CodeCursorExpired,
		"%s. Load a new snapshot, with POST /v1/exports or by walking GET /v1/orders, and go on from its feedCursor.", cause)
}

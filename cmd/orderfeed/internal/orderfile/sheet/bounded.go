package sheet

import (
	"fmt"
	"io"
)

// ErrTooLong is returned by a Bounded reader.
var ErrTooLong = fmt.Errorf("one value is longer than %d MiB", MaxRowBytes>>20)

// Bounded keeps a decoder from holding a value of any length in memory. It fails when more than MaxRowBytes have been
// read since the last Reset.
type Bounded struct {
	From io.Reader
	read int
}

func (b *Bounded) Read(data []byte) (int, error) {
	if b.read > MaxRowBytes {
		return 0, ErrTooLong
	}
	count, err := b.From.Read(data[:min(len(data), 64<<10)])
	b.read += count
	return count, err
}

// Reset says that the decoder has finished a value.
func (b *Bounded) Reset() { b.read = 0 }

package importer

import "github.com/orderfeed/orderfeed/pkg/contract"

const (
	// batchBytes keeps a request below 1 MB, the default limit of nginx and of many other proxies.
	batchBytes = 990_000
	// keyBytes is room for a line's key and fingerprint.
	keyBytes = 64
)

// batch is consecutive lines, bad ones included so that they are reported in order.
type batch struct {
	lines []line
	bytes int
	names map[string]bool
	done  chan error
}

func newBatch() *batch {
	return &batch{lines: make([]line, 0, contract.MaxBatchOrders), names: map[string]bool{}, done: make(chan error, 1)}
}

// hasRoomFor is true of an empty batch, however long the line is.
func (b *batch) hasRoomFor(l line, limit int) bool {
	return len(b.lines) == 0 || len(b.lines) < contract.MaxBatchOrders && b.bytes+len(l.order)+keyBytes <= limit
}

func (b *batch) add(l line) {
	b.lines = append(b.lines, l)
	b.bytes += len(l.order) + keyBytes
	if l.name() != "" {
		b.names[l.name()] = true
	}
}

func (b *batch) competesWith(others []*batch) bool {
	for _, other := range others {
		for name := range b.names {
			if other.names[name] {
				return true
			}
		}
	}
	return false
}

// where returns the lines that pass the test.
func (b *batch) where(test func(*line) bool) (lines []*line) {
	for i := range b.lines {
		if test(&b.lines[i]) {
			lines = append(lines, &b.lines[i])
		}
	}
	return lines
}

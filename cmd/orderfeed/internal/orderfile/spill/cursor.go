package spill

import (
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

// cursor merges sorted runs. It stands on the record with the least key, until it is done.
type cursor struct {
	runs runHeap
	err  error
}

// run holds only the header of its next record, so that many runs of large records need little memory.
type run struct {
	key
	from   io.Reader
	header [headerBytes]byte
}

func merge(sorted ...io.Reader) *cursor {
	c := new(cursor)
	for _, from := range sorted {
		next := &run{from: from}
		if c.readHeader(next) {
			heap.Push(&c.runs, next)
		}
	}
	return c
}

func (c *cursor) done() bool { return len(c.runs) == 0 || c.err != nil }

func (c *cursor) key() key { return c.runs[0].key }

// take reads the record's value into buffer, and moves on.
func (c *cursor) take(buffer []byte) []byte {
	least := c.runs[0]
	length := int(binary.LittleEndian.Uint32(least.header[16:]))
	buffer = slices.Grow(buffer[:0], length)[:length]
	if _, err := io.ReadFull(least.from, buffer); err != nil {
		c.fail(err)
	}
	if c.readHeader(least) {
		heap.Fix(&c.runs, 0)
	} else {
		heap.Pop(&c.runs)
	}
	return buffer
}

func (c *cursor) readHeader(r *run) (found bool) {
	_, err := io.ReadFull(r.from, r.header[:])
	if err != nil && !errors.Is(err, io.EOF) {
		c.fail(err)
	}
	r.key = key{binary.LittleEndian.Uint64(r.header[:]), binary.LittleEndian.Uint64(r.header[8:])}
	return err == nil
}

func (c *cursor) fail(err error) { c.err = fmt.Errorf("read a temporary file: %w", err) }

type runHeap []*run

func (h runHeap) Len() int           { return len(h) }
func (h runHeap) Less(i, j int) bool { return h[i].compare(h[j].key) < 0 }
func (h runHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(next any)     { *h = append(*h, next.(*run)) }

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Package spill groups the rows of tables in bounded memory, with temporary files.
package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/orderfeed/orderfeed/internal/base/spool"
)

const (
	// headerBytes is a record's key and length in a file.
	headerBytes = 20
	entryBytes  = 24
	// The read buffers of a sorter's runs share the sorter's memory, within these bounds.
	leastBuffer, mostBuffer = 4 << 10, 256 << 10
)

type key struct{ major, minor uint64 }

func (k key) compare(other key) int {
	if k.major != other.major {
		return cmp.Compare(k.major, other.major)
	}
	return cmp.Compare(k.minor, other.minor)
}

// sorter is an external merge sort. It touches no file while its records fit in memory.
type sorter struct {
	memory  int
	entries []entry
	data    []byte

	file spool.File
	// runEnds are the offsets in file at which each sorted run ends.
	runEnds []int64
}

// entry is a record in sorter.data.
type entry struct {
	key
	start, end uint32
}

func (s *sorter) add(k key, value []byte) error {
	start := len(s.data)
	s.data = binary.LittleEndian.AppendUint64(s.data, k.major)
	s.data = binary.LittleEndian.AppendUint64(s.data, k.minor)
	s.data = binary.LittleEndian.AppendUint32(s.data, uint32(len(value)))
	s.data = append(s.data, value...)
	s.entries = append(s.entries, entry{k, uint32(start), uint32(len(s.data))})
	if len(s.data)+entryBytes*len(s.entries) < s.memory {
		return nil
	}
	return s.spill()
}

// writeRun empties the memory into to, in the order of the keys.
func (s *sorter) writeRun(to io.Writer) error {
	slices.SortFunc(s.entries, func(a, b entry) int { return a.compare(b.key) })
	buffer := bufio.NewWriterSize(to, min(mostBuffer, len(s.data)))
	for _, e := range s.entries {
		_, _ = buffer.Write(s.data[e.start:e.end]) // Flush reports it.
	}
	s.entries, s.data = s.entries[:0], s.data[:0]
	return buffer.Flush()
}

func (s *sorter) spill() error {
	s.runEnds = append(s.runEnds, s.file.Size()+int64(len(s.data)))
	return s.writeRun(&s.file)
}

// finish follows the last add. A sorter that has a file gives up its memory.
func (s *sorter) finish() error {
	if s.runEnds == nil {
		sorted := bytes.NewBuffer(make([]byte, 0, len(s.data)))
		err := s.writeRun(sorted)
		s.entries, s.data = nil, sorted.Bytes()
		return err
	}
	err := s.spill()
	s.entries, s.data = nil, nil
	return err
}

// read starts a pass over the records of a finished sorter.
func (s *sorter) read() *cursor {
	if s.runEnds == nil {
		return merge(bytes.NewReader(s.data))
	}
	var runs []io.Reader
	var start int64
	for _, end := range s.runEnds {
		size := min(max(s.memory/len(s.runEnds), leastBuffer), mostBuffer)
		runs = append(runs, bufio.NewReaderSize(io.NewSectionReader(s.file.Reader(), start, end-start), size))
		start = end
	}
	return merge(runs...)
}

func (s *sorter) close() {
	s.file.Discard()
	*s = sorter{}
}

// Package spool keeps bytes that are too many for memory in a temporary file. Where the system allows it, the file has
// no name, so nothing stays on the disk even if the process is killed.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrWrite is in every error of Write.
var ErrWrite = errors.New("write a temporary file (TMPDIR must be a writable folder)")

// File is written and then read. Its zero value is empty and ready.
type File struct {
	file *os.File
	size int64
	// named is set on a system that cannot remove an open file.
	named bool
}

func (f *File) Write(data []byte) (int, error) {
	if f.file == nil {
		if err := f.create(); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrWrite, err)
		}
	}
	written, err := f.file.Write(data)
	f.size += int64(written)
	if err != nil {
		return written, fmt.Errorf("%w: %w", ErrWrite, err)
	}
	return written, nil
}

func (f *File) create() (err error) {
	f.file, err = os.CreateTemp("", "orderfeed-")
	if err != nil {
		return err
	}
	err = os.Remove(f.file.Name())
	f.named = err != nil
	return nil
}

// Size is how many bytes were written.
func (f *File) Size() int64 { return f.size }

// Reader reads what was written so far. It is valid until Discard.
func (f *File) Reader() *io.SectionReader { return io.NewSectionReader(f.file, 0, f.size) }

// Discard frees the space and makes the File empty again.
func (f *File) Discard() {
	if f.file != nil {
		_ = f.file.Close() // The bytes are no longer wanted, so an error cannot matter.
	}
	if f.named {
		_ = os.Remove(f.file.Name()) // The system clears its temporary folder in the end.
	}
	*f = File{}
}

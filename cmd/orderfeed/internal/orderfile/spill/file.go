package spill

import (
	"fmt"
	"os"
)

// File is a temporary file. Where the system allows it, it has no name, so it also goes when the process is killed.
type File struct {
	file  *os.File
	named bool
}

// NewFile makes a File in the system's temporary folder.
func NewFile() (*File, error) {
	file, err := os.CreateTemp("", "orderfeed-import-")
	if err != nil {
		return nil, noRoom(err)
	}
	err = os.Remove(file.Name())
	return &File{file: file, named: err != nil}, nil
}

func (f *File) Write(data []byte) (int, error) {
	written, err := f.file.Write(data)
	if err != nil {
		return written, noRoom(err)
	}
	return written, nil
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(data []byte, offset int64) (int, error) { return f.file.ReadAt(data, offset) }

// Close removes the file.
func (f *File) Close() {
	f.file.Close()
	if f.named {
		_ = os.Remove(f.file.Name()) // The system clears its temporary folder in the end.
	}
}

func noRoom(err error) error {
	return fmt.Errorf("write a temporary file: %w; set TMPDIR to a folder with room for three times the table", err)
}

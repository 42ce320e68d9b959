package delta

import (
	"context"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// The folders of a table, beside its data files.
const (
	logFolder = "_delta_log/"
	// workFolder holds what runs keep for themselves. Engines pass over names that start with an underscore.
	workFolder = "_orderfeed/"
)

// Storage holds one table's files, under paths relative to the table. A file appears whole or not at all, and is
// durable once the call that wrote it returns.
type Storage interface {
	// List returns what lies directly in a folder, which is empty or ends with a slash. A missing folder is empty.
	List(ctx context.Context, folder string) ([]objectstore.Entry, error)
	// Read fails with fs.ErrNotExist if there is no such file.
	Read(ctx context.Context, path string) ([]byte, error)
	// Write replaces any file at the path.
	Write(ctx context.Context, path string, data []byte) error
	// Create fails with fs.ErrExist if the path is taken. Of several calls at once, at most one succeeds.
	Create(ctx context.Context, path string, data []byte) error
	// Delete passes over files that are missing.
	Delete(ctx context.Context, paths []string) error
	// String names the table for the user.
	String() string
}

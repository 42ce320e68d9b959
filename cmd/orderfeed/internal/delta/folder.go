package delta

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

// partialSuffix ends the name of a file in workFolder that is still being written.
const partialSuffix = ".partial"

// Folder is a table in a local folder. The first write creates the folder, for its owner alone. The files follow the
// umask, so a folder that the user made decides who may read them.
type Folder string

func (f Folder) String() string { return string(f) }

func (f Folder) locate(path string) string { return filepath.Join(string(f), filepath.FromSlash(path)) }

// List implements Storage.
func (f Folder) List(_ context.Context, folder string) (entries []objectstore.Entry, err error) {
	found, err := os.ReadDir(f.locate(folder))
	if err != nil {
		return nil, ignoreMissing(err)
	}
	for _, entry := range found {
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist): // Another run has just removed it.
		case err != nil:
			return nil, err
		case info.IsDir():
			entries = append(entries, objectstore.Entry{Name: entry.Name() + "/"})
		default:
			entries = append(entries, objectstore.Entry{Name: entry.Name(), Size: info.Size(), Modified: info.ModTime()})
		}
	}
	return entries, nil
}

// Read implements Storage.
func (f Folder) Read(_ context.Context, path string) ([]byte, error) {
	return os.ReadFile(f.locate(path))
}

// Write implements Storage.
func (f Folder) Write(_ context.Context, path string, data []byte) error {
	return f.publish(path, data, os.Rename)
}

// Create implements Storage. A link, unlike a rename, never replaces a file.
func (f Folder) Create(_ context.Context, path string, data []byte) error {
	return f.publish(path, data, os.Link)
}

// publish writes a partial file and then gives it its name. The bytes reach the disk before the name does.
func (f Folder) publish(path string, data []byte, name func(partial, final string) error) error {
	if err := f.makeFolders(); err != nil {
		return err
	}
	final := f.locate(path)
	partial := f.locate(workFolder + filepath.Base(final) + "." + rand.Text() + partialSuffix)
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(partial)
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := name(partial, final); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(final))
}

func (f Folder) makeFolders() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(f.locate(workFolder), 0o777), os.MkdirAll(f.locate(logFolder), 0o777))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// Delete implements Storage. Some paths come from other engines' commits, so none may lead out of the folder.
func (f Folder) Delete(_ context.Context, paths []string) error {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return ignoreMissing(err)
	}
	defer root.Close()
	for _, path := range paths {
		if err := ignoreMissing(root.Remove(path)); err != nil {
			return err
		}
	}
	return nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

package erasure_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/storage/keyring"
	"github.com/orderfeed/orderfeed/internal/storage/mongodb"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
)

func has(content []byte, name string) bool {
	return bytes.Contains(bytes.ToLower(content), []byte(name))
}

// inMongoDB names the collections that have the name, in clear or sealed.
func inMongoDB(t *testing.T, d *apptest.Deployment, name string) (found []string) {
	t.Helper()
	keys, err := keyring.Open(t.Context(), d.DB(), d.Config.Secret, "")
	apptest.Must(t, err)
	collections, err := d.DB().ListCollectionNames(t.Context(), bson.M{})
	apptest.Must(t, err)
	slices.Sort(collections)
	for _, collection := range collections {
		documents, err := mongodb.FindAll[bson.Raw](t.Context(), d.DB().Collection(collection), bson.M{})
		apptest.Must(t, err)
		var dump []byte
		for _, document := range documents {
			dump = append(dump, document...)
			id, _ := document.Lookup("_id").StringValueOK()
			values, err := document.Values()
			apptest.Must(t, err)
			for _, value := range values {
				if _, sealed, isBinary := value.BinaryOK(); isBinary {
					plain, _ := keys.Unseal(id, sealed) // Other bytes than sealed ones give nothing.
					dump = append(dump, plain...)
				}
			}
		}
		if has(dump, name) {
			found = append(found, collection)
		}
	}
	return found
}

// inFiles reports whether any file below the folder has the name.
func inFiles(t *testing.T, folder, name string) (found bool) {
	t.Helper()
	files := 0
	apptest.Must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			files++
			content, err = os.ReadFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // A running server has replaced the file.
		}
		found = found || has(unpack(t, path, content), name)
		return err
	}))
	if files == 0 {
		t.Fatalf("%s has no file to search", folder)
	}
	return found
}

func inNATS(t *testing.T, d *apptest.Deployment, name string) bool {
	t.Helper()
	return inFiles(t, filepath.Dir(d.NATS.LogPath()), name)
}

// inS3 reports whether any object of the bucket has the name.
func inS3(t *testing.T, config objectstore.Config, name string) (found bool) {
	t.Helper()
	bucket, err := objectstore.Open(t.Context(), config)
	apptest.Must(t, err)
	keys, err := bucket.List(t.Context(), "")
	apptest.Must(t, err)
	for _, key := range keys {
		link, err := bucket.PresignGet(t.Context(), key, "file", time.Minute)
		apptest.Must(t, err)
		response, err := http.Get(link.URL)
		apptest.Must(t, err)
		content, err := io.ReadAll(response.Body)
		apptest.Must(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode == http.StatusOK {
			found = found || has(unpack(t, key, content), name)
		} else if response.StatusCode != http.StatusNotFound {
			t.Fatalf("%s: %s", key, response.Status)
		}
	}
	return found
}

// unpack gives the text of a compressed file.
func unpack(t *testing.T, path string, content []byte) []byte {
	t.Helper()
	if len(content) == 0 {
		return nil // The S3 server keeps empty files beside its objects.
	}
	var text io.Reader
	var err error
	switch filepath.Ext(path) {
	case ".gz":
		text, err = gzip.NewReader(bytes.NewReader(content))
	case ".zst":
		text, err = zstd.NewReader(bytes.NewReader(content), zstd.WithDecoderConcurrency(1))
	case ".xlsx":
		return unzip(t, content)
	case ".parquet":
		return parquetValues(t, content)
	default:
		return content
	}
	apptest.Must(t, err)
	unpacked, err := io.ReadAll(text)
	apptest.Must(t, err)
	return unpacked
}

func unzip(t *testing.T, content []byte) (all []byte) {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	apptest.Must(t, err)
	for _, file := range archive.File {
		text, err := fs.ReadFile(archive, file.Name)
		apptest.Must(t, err)
		all = append(all, text...)
	}
	return all
}

// parquetValues follow the file's own bytes, whose statistics hold values too.
func parquetValues(t *testing.T, content []byte) []byte {
	t.Helper()
	all := bytes.Clone(content)
	reader := parquet.NewReader(bytes.NewReader(content))
	for rows := make([]parquet.Row, 1); ; {
		count, err := reader.ReadRows(rows)
		if count > 0 {
			all = fmt.Append(all, rows[0])
		}
		if errors.Is(err, io.EOF) {
			return all
		}
		apptest.Must(t, err)
	}
}

// inStores names each of the server's stores and collections that has the name.
func inStores(t *testing.T, d *apptest.Deployment, name string) []string {
	t.Helper()
	found := inMongoDB(t, d, name)
	if inNATS(t, d, name) {
		found = append(found, "NATS")
	}
	if inS3(t, d.Config.S3, name) {
		found = append(found, "S3")
	}
	return found
}

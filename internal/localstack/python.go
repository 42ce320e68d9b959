package localstack

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// dataReaders are the programs with which users read our files.
var dataReaders = condaPackage{spec: "python=3.12 python-duckdb=1.5 deltalake=1.5 pandas pyarrow openpyxl"}

// FindPython returns the path of a Python that has the data readers. It installs them into the user's cache, once.
func FindPython(ctx context.Context, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, name, "data-readers-1") // Raise the number when the packages change.
	return filepath.Join(prefix, "bin", "python"), dataReaders.install(ctx, prefix, progress)
}

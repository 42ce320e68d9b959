package teststack

import (
	"os"
	"testing"

	"github.com/orderfeed/orderfeed/internal/localstack"
)

// Python returns the path of a Python with duckdb, deltalake, pandas, pyarrow and openpyxl, which read our files
// independently of our code.
func Python(t testing.TB) string {
	t.Helper()
	path, err := localstack.FindPython(t.Context(), os.Stderr)
	check(t, err)
	return path
}

package client_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestADownloadTakesOnlyIntactPartsFromAnEarlierFolder(t *testing.T) {
	s, earlier := newStore(t, contract.CompressionNone), filepath.Join(t.TempDir(), "earlier")
	expect := func(dir string, fetched ...string) {
		t.Helper()
		var last client.DownloadProgress
		options := client.DownloadOptions{Reuse: earlier, Progress: func(p client.DownloadProgress) { last = p }}
		must(s.DownloadExport(t.Context(), "exp_a", dir, options))
		slices.Sort(s.ranges)
		if !slices.Equal(s.ranges, fetched) || last.PartsCopied != 2-len(fetched) || last.Bytes != last.BytesTotal {
			t.Errorf("fetched %q, copied %d parts, and saved %d of %d bytes", s.ranges, last.PartsCopied, last.Bytes, last.BytesTotal)
		}
		for name, want := range s.files {
			if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, name))), want) {
				t.Errorf("%s differs", name)
			}
		}
		s.ranges = nil
	}
	overwrite := func(name string, data []byte) {
		if err := os.WriteFile(filepath.Join(earlier, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect(earlier, partA, partB)
	expect(t.TempDir())
	overwrite(partA, s.files[partB])
	expect(t.TempDir(), partA)
	if err := os.Remove(filepath.Join(earlier, partB)); err != nil {
		t.Fatal(err)
	}
	expect(t.TempDir(), partA, partB)

	overwrite(client.ManifestFile, []byte(`{"name":"an app"}`))
	_, err := s.DownloadExport(t.Context(), "exp_a", t.TempDir(), client.DownloadOptions{Reuse: earlier})
	if err == nil || !strings.Contains(err.Error(), "does not describe an Orderfeed export") {
		t.Errorf("got %v", err)
	}
}

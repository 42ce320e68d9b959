package client_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const partA, partB = "orders-00000.jsonl", "orders-00001.jsonl"

// store is a completed export of two parts, served by an API and an object store.
type store struct {
	*client.Client
	export contract.Export
	files  map[string][]byte

	mu         sync.Mutex
	generation int                // a link signed in an earlier one has expired
	faults     []http.HandlerFunc // answer the next requests for partA
	ranges     []string           // of the requests for parts that were answered properly
}

func newStore(t *testing.T, compression contract.Compression) *store {
	s := &store{files: map[string][]byte{}, export: contract.Export{
		ID: "exp_a", Status: contract.ExportCompleted, Request: contract.ExportRequest{Compression: compression},
	}}
	manifest := contract.Manifest{ExportID: "exp_a"}
	for i, name := range []string{partA, partB} {
		lines := fmt.Appendf(nil, `{"id":"a%d"}`+"\n"+`{"id":"b%d","note":"%s"}`+"\n", i, i, strings.Repeat("x", 600<<10))
		data := compress(compression, lines)
		s.files[name] = data
		sum := fmt.Sprintf("%x", sha256.Sum256(data))
		s.export.Parts = append(s.export.Parts, contract.ExportPart{
			Index: i, Status: contract.PartReady, Records: 2, Bytes: int64(len(data)), SHA256: sum, File: name,
		})
		manifest.Parts = append(manifest.Parts, contract.ManifestPart{File: name, SHA256: sum})
	}
	s.files[client.ManifestFile] = must(json.Marshal(manifest))
	objects := serve(t, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		switch name := r.URL.Path[1:]; {
		case r.Header.Get("Authorization") != "":
			t.Error("the key was sent to the object store")
		case r.FormValue("signed") != strconv.Itoa(s.generation):
			w.WriteHeader(http.StatusForbidden)
		case name == partA && len(s.faults) > 0:
			fault := s.faults[0]
			s.faults = s.faults[1:]
			fault(w, r)
		default:
			if name != client.ManifestFile {
				s.ranges = append(s.ranges, name+r.Header.Get("Range"))
			}
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(s.files[name]))
		}
	})
	s.Client = connect(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		sign := func(name string) string { return fmt.Sprintf("%s/%s?signed=%d", objects.URL, name, s.generation) }
		s.export.Parts[0].URL, s.export.Parts[1].URL, s.export.ManifestURL = sign(partA), sign(partB), new(sign(client.ManifestFile))
		_ = json.NewEncoder(w).Encode(s.export)
	}))
	return s
}

func compress(compression contract.Compression, plain []byte) []byte {
	switch compression {
	case contract.CompressionZstd:
		return must(zstd.NewWriter(nil)).EncodeAll(plain, nil)
	case contract.CompressionGzip:
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		must(w.Write(plain))
		_ = w.Close()
		return packed.Bytes()
	default:
		return plain
	}
}

func (s *store) cutAfter(n int) http.HandlerFunc {
	return answer(200, string(s.files[partA][:n]), "Content-Length", strconv.Itoa(len(s.files[partA])))
}

func (s *store) download(t *testing.T, dir string) error {
	_, err := s.DownloadExport(t.Context(), "exp_a", dir, client.DownloadOptions{Parallel: 1})
	return err
}

// expectWhole downloads to dir, and expects exactly the export's files there and full progress.
func (s *store) expectWhole(t *testing.T, dir string, ranges ...string) {
	t.Helper()
	var last client.DownloadProgress
	must(s.DownloadExport(t.Context(), "exp_a", dir, client.DownloadOptions{Progress: func(p client.DownloadProgress) { last = p }}))
	if size := int64(len(s.files[partA]) + len(s.files[partB])); last.Parts != 2 || last.Bytes != size || last.BytesTotal != size {
		t.Errorf("progress = %d parts, %d of %d bytes", last.Parts, last.Bytes, last.BytesTotal)
	}
	if entries := must(os.ReadDir(dir)); len(entries) != len(s.files) {
		t.Errorf("folder holds %v", entries)
	}
	for name, want := range s.files {
		if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, name))), want) {
			t.Errorf("%s differs", name)
		}
	}
	if got := slices.Compact(slices.Sorted(slices.Values(s.ranges))); !slices.Equal(got, ranges) {
		t.Errorf("fetched %q, want %q", got, ranges)
	}
	s.ranges = nil
}

func save(t *testing.T, dir, name, content string) {
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestALinkThatExpiresMidDownloadIsRenewedAndResumed(t *testing.T) {
	s := newStore(t, contract.CompressionNone)
	s.faults = []http.HandlerFunc{answer(503, ""), func(w http.ResponseWriter, r *http.Request) {
		s.generation++
		s.cutAfter(1000)(w, r)
	}}
	s.expectWhole(t, t.TempDir(), partA+"bytes=1000-", partB)
}

func TestADownloadResumesWhereRangesAreIgnored(t *testing.T) {
	s := newStore(t, contract.CompressionNone)
	s.faults = []http.HandlerFunc{s.cutAfter(1000), answer(200, string(s.files[partA]))}
	s.expectWhole(t, t.TempDir(), partB)
}

func TestALaterRunFetchesOnlyWhatIsMissingOrDamaged(t *testing.T) {
	s, dir := newStore(t, contract.CompressionNone), t.TempDir()
	s.faults = []http.HandlerFunc{s.cutAfter(1000), answer(403, ""), answer(403, "")}
	if err := s.download(t, dir); err == nil || strings.Contains(err.Error(), "signed") {
		t.Fatalf("err = %v", err)
	}
	if id, complete, err := client.FolderExport(dir); id != "exp_a" || complete || err != nil {
		t.Errorf("folder has %q, complete %t, %v", id, complete, err)
	}
	s.expectWhole(t, dir, partA+"bytes=1000-", partB)
	s.expectWhole(t, dir)
	save(t, dir, partB, "damaged")
	save(t, dir, partB+".partial", "wrong")
	s.expectWhole(t, dir, partB, partB+"bytes=5-")
}

func TestCorruptBytesAreNeverHandedOver(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"flipped": func(b []byte) []byte {
			b[8] ^= 1
			return b
		},
		"short": func(b []byte) []byte { return b[:len(b)-1] },
		"long":  func(b []byte) []byte { return append(b, '\n') },
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := newStore(t, contract.CompressionNone), t.TempDir()
			s.files[partA] = damage(s.files[partA])
			if records, err := collect(s.ExportRecords(t.Context(), "exp_a")); len(records) > 0 || !errors.Is(err, client.ErrCorrupt) {
				t.Errorf("%d records, then %v", len(records), err)
			}
			if err := s.download(t, dir); !errors.Is(err, client.ErrCorrupt) {
				t.Errorf("err = %v", err)
			}
			named := must(filepath.Glob(filepath.Join(dir, "*.json*")))
			if !slices.Equal(named, []string{filepath.Join(dir, partA+".partial")}) {
				t.Errorf("folder holds %v", named)
			}
		})
	}
}

func TestAManifestOfOtherPartsIsRefused(t *testing.T) {
	s := newStore(t, contract.CompressionNone)
	s.files[client.ManifestFile] = []byte(`{"exportId":"exp_a","parts":[]}`)
	if err := s.download(t, t.TempDir()); !errors.Is(err, client.ErrCorrupt) {
		t.Errorf("err = %v", err)
	}
}

func TestAPartsNameCannotLeaveTheFolder(t *testing.T) {
	parent := t.TempDir()
	for _, name := range []string{"../out", filepath.Join(parent, "out"), "", "..", client.ManifestFile} {
		s := newStore(t, contract.CompressionNone)
		s.export.Parts[0].File = name
		err := s.download(t, filepath.Join(parent, "in"))
		if !strings.Contains(fmt.Sprint(err), "plain file name") || len(must(os.ReadDir(parent))) != 1 {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestAnotherExportsFilesAreNotOverwritten(t *testing.T) {
	const theirs = `{"exportId":"exp_b"}`
	for _, name := range []string{client.ManifestFile, partA} {
		dir := t.TempDir()
		save(t, dir, name, theirs)
		err := newStore(t, contract.CompressionNone).download(t, dir)
		if !errors.Is(err, client.ErrFolderInUse) || string(must(os.ReadFile(filepath.Join(dir, name)))) != theirs {
			t.Errorf("with %s: %v", name, err)
		}
	}
}

func TestRecordsAreReadFromEveryCompressionAndCounted(t *testing.T) {
	for _, compression := range []contract.Compression{contract.CompressionGzip, contract.CompressionZstd, contract.CompressionNone} {
		s := newStore(t, compression)
		records := must(collect(s.ExportRecordsRaw(t.Context(), "exp_a")))
		if len(records) != 4 || string(records[0]) != `{"id":"a0"}` || len(records[3]) < 600<<10 {
			t.Errorf("%s: %d records", compression, len(records))
		}
		s.export.Parts[1].Records++
		if orders, err := collect(s.ExportRecords(t.Context(), "exp_a")); orders[2].ID != "a1" || !errors.Is(err, client.ErrCorrupt) {
			t.Errorf("%s, with a record missing: %v", compression, err)
		}
	}
}

func TestADownloadIsReadableOnlyByItsOwner(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	newStore(t, contract.CompressionNone).expectWhole(t, dir, partA, partB)
	for name, want := range map[string]os.FileMode{".": 0o700, partA: 0o600, client.ManifestFile: 0o600} {
		if got := must(os.Stat(filepath.Join(dir, name))).Mode().Perm(); got != want {
			t.Errorf("%s has mode %o", name, got)
		}
	}
}

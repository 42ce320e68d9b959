package objectstore_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"math/rand/v2"
	"mime"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/localstack"
	"github.com/orderfeed/orderfeed/internal/storage/objectstore"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestMain(m *testing.M) { teststack.Main(m) }

// buckets makes a new bucket of each kind, by name.
type buckets map[string]func(testing.TB) objectstore.Config

var (
	builtIn = buckets{"Versity": teststack.Bucket}
	plain   = buckets{
		"Versity":   teststack.Bucket,
		"MinIO":     func(t testing.TB) objectstore.Config { return teststack.BucketOn(t, localstack.MinIO) },
		"SeaweedFS": func(t testing.TB) objectstore.Config { return teststack.BucketOn(t, localstack.SeaweedFS) },
	}
	versioned = buckets{
		"versioned MinIO":     func(t testing.TB) objectstore.Config { return teststack.VersionedBucketOn(t, localstack.MinIO) },
		"versioned SeaweedFS": func(t testing.TB) objectstore.Config { return teststack.VersionedBucketOn(t, localstack.SeaweedFS) },
	}
)

// onBuckets runs a behaviour with each driver on each kind of bucket. Every run has a bucket of its own.
func onBuckets(t *testing.T, behaviour func(*testing.T, objectstore.Config), kinds ...buckets) {
	t.Parallel()
	for _, kind := range kinds {
		for name, newBucket := range kind {
			for _, driver := range []string{objectstore.DriverAWS, objectstore.DriverMinio} {
				t.Run(name+"/"+driver, func(t *testing.T) {
					t.Parallel()
					cfg := newBucket(t)
					cfg.Driver = driver
					behaviour(t, cfg)
				})
			}
		}
	}
}

// everywhere is for behaviour that depends on the server.
func everywhere(t *testing.T, behaviour func(*testing.T, objectstore.Config)) {
	onBuckets(t, behaviour, plain, versioned)
}

// forEachDriver is for behaviour that depends on the driver alone.
func forEachDriver(t *testing.T, behaviour func(*testing.T, objectstore.Config)) {
	onBuckets(t, behaviour, builtIn)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, cfg objectstore.Config) objectstore.Store {
	t.Helper()
	store, err := objectstore.Open(t.Context(), cfg)
	check(t, err)
	return store
}

func upload(content []byte) objectstore.Upload {
	sum := sha256.Sum256(content)
	return objectstore.Upload{
		Body:        bytes.NewReader(content),
		Size:        int64(len(content)),
		ContentType: "application/gzip",
		SHA256:      hex.EncodeToString(sum[:]),
	}
}

func randomBytes(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(content)
	return content
}

func link(t *testing.T, store objectstore.Store, key string, ttl time.Duration) string {
	t.Helper()
	link, err := store.PresignGet(t.Context(), key, "part.gz", ttl)
	check(t, err)
	return link.URL
}

type download struct {
	status int
	header http.Header
	body   []byte
}

func get(t *testing.T, link, byteRange string) download {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
	check(t, err)
	// Asking for gzip ourselves stops the client from hiding a Content-Encoding.
	request.Header.Set("Accept-Encoding", "gzip")
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return download{response.StatusCode, response.Header, body}
}

func keys(t *testing.T, store objectstore.Store, prefix string) []string {
	t.Helper()
	found, err := store.List(t.Context(), prefix)
	check(t, err)
	return found
}

// frontDoor is another address of the same server. It passes on the Host header, which is signed.
func frontDoor(t *testing.T, cfg objectstore.Config) http.Handler {
	target, err := url.Parse(cfg.Endpoint)
	check(t, err)
	return httputil.NewSingleHostReverseProxy(target)
}

// behind returns settings whose requests go to handle, which may pass them on to the server.
func behind(t *testing.T, cfg objectstore.Config, handle func(http.ResponseWriter, *http.Request, http.Handler)) objectstore.Config {
	server := frontDoor(t, cfg)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	t.Cleanup(proxy.Close)
	cfg.Endpoint = proxy.URL
	return cfg
}

func TestALinkServesTheBytesThatWerePut(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		for _, size := range []int{0, 1, 9 << 20} {
			for _, hashed := range []bool{true, false} {
				key, content := fmt.Sprintf("a b/ü+%d=%t.gz", size, hashed), randomBytes(size)
				u := upload(content)
				if !hashed {
					u.SHA256 = ""
				}
				check(t, store.Put(t.Context(), key, u))
				got := get(t, link(t, store, key, time.Hour), "")
				if got.status != http.StatusOK || !bytes.Equal(got.body, content) {
					t.Errorf("%s: status %d with %d bytes", key, got.status, len(got.body))
				}
				if got.header.Get("Content-Encoding") != "" || got.header.Get("Content-Type") != u.ContentType {
					t.Errorf("%s: headers %v", key, got.header)
				}
			}
		}
	})
}

func TestALinkServesRanges(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		check(t, store.Put(t.Context(), "k", upload([]byte("0123456789"))))
		for byteRange, want := range map[string]string{"bytes=2-4": "234", "bytes=7-": "789"} {
			got := get(t, link(t, store, "k", time.Hour), byteRange)
			if got.status != http.StatusPartialContent || string(got.body) != want {
				t.Errorf("%s: %d %q", byteRange, got.status, got.body)
			}
		}
	})
}

func TestALinkNamesItsFileWhateverTheName(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		check(t, store.Put(t.Context(), "k", upload([]byte("x"))))
		for _, name := range []string{"part-1.jsonl.gz", `a "b"; c.csv`, "siparişler\r\nX: y"} {
			link, err := store.PresignGet(t.Context(), "k", name, time.Hour)
			check(t, err)
			kind, params, err := mime.ParseMediaType(get(t, link.URL, "").header.Get("Content-Disposition"))
			if err != nil || kind != "attachment" || params["filename"] != name {
				t.Errorf("%q came back as %s %q (%v)", name, kind, params, err)
			}
		}
	})
}

func TestALinkOpensOneObjectUntilItExpires(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		check(t, store.Put(t.Context(), "mine", upload([]byte("x"))))
		check(t, store.Put(t.Context(), "other", upload([]byte("y"))))
		signed := link(t, store, "mine", time.Hour)
		unsigned, _, _ := strings.Cut(signed, "?")
		for _, altered := range []string{unsigned, strings.Replace(signed, "/mine?", "/other?", 1)} {
			if got := get(t, altered, ""); got.status != http.StatusForbidden {
				t.Errorf("%s: status %d", altered, got.status)
			}
		}
		brief := link(t, store, "mine", time.Second)
		teststack.Eventually(t, "the link expires", func() bool { return get(t, brief, "").status == http.StatusForbidden })
	})
}

func TestLinksUseThePublicEndpointWithoutCallingIt(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		var calls atomic.Int32
		proxy := frontDoor(t, cfg)
		public := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.Add(1)
			proxy.ServeHTTP(w, r)
		}))
		defer public.Close()
		cfg.PublicEndpoint = public.URL + "/"
		store := open(t, cfg)
		check(t, store.Put(t.Context(), "k", upload([]byte("x"))))
		if got := get(t, link(t, store, "k", time.Hour), ""); string(got.body) != "x" || calls.Load() != 1 {
			t.Errorf("got %q after %d calls to the public endpoint", got.body, calls.Load())
		}
	})
}

// SeaweedFS does not compare the hash. There, a download's check against the manifest finds the damage.
func TestBytesThatDoNotMatchTheirHashAreNotStored(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		damaged := upload([]byte("right"))
		damaged.Body = strings.NewReader("wrong")
		if err := store.Put(t.Context(), "k", damaged); err == nil {
			t.Error("Put succeeded")
		}
		if left := keys(t, store, ""); len(left) > 0 {
			t.Errorf("the bucket holds %v", left)
		}
	}, builtIn, buckets{"MinIO": plain["MinIO"]})
}

type countingReader struct {
	io.ReaderAt
	read atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := r.ReaderAt.ReadAt(p, offset)
	r.read.Add(int64(n))
	return n, err
}

func TestPutReadsItsBytesOnce(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		u := upload(randomBytes(1 << 20))
		body := &countingReader{ReaderAt: u.Body}
		u.Body = body
		check(t, open(t, cfg).Put(t.Context(), "k", u))
		if read := body.read.Load(); read != u.Size {
			t.Errorf("read %d bytes of %d", read, u.Size)
		}
	})
}

func TestPutSendsTheWholeBodyAgainAfterAPassingFault(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		var failed atomic.Bool
		cfg = behind(t, cfg, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			if failed.Swap(true) {
				server.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		store, content := open(t, cfg), randomBytes(100_000)
		check(t, store.Put(t.Context(), "k", upload(content)))
		if got := get(t, link(t, store, "k", time.Hour), ""); !bytes.Equal(got.body, content) {
			t.Errorf("got %d other bytes", len(got.body))
		}
	})
}

func TestListAndDeleteGoPastAThousandKeys(t *testing.T) {
	onBuckets(t, func(t *testing.T, cfg objectstore.Config) {
		store := open(t, cfg)
		var many []string
		var puts errgroup.Group
		puts.SetLimit(8)
		for i := range 1005 {
			key := fmt.Sprintf("many/%04d", i)
			many = append(many, key)
			puts.Go(func() error { return store.Put(t.Context(), key, upload(nil)) })
		}
		check(t, puts.Wait())
		check(t, store.Put(t.Context(), "many-more/deep/kept", upload([]byte("abc"))))
		if got := keys(t, store, "many/"); !slices.Equal(got, many) {
			t.Fatalf("listed %d keys of %d", len(got), len(many))
		}
		check(t, store.Delete(t.Context(), nil))
		check(t, store.Delete(t.Context(), append(many, "never/there")))
		if got := teststack.StoredVersions(t, cfg); !slices.Equal(got, []string{"many-more/deep/kept"}) {
			t.Fatalf("left %v", got)
		}
	}, builtIn, versioned)
}

func TestEveryCallReportsThatItCouldNotBeDone(t *testing.T) {
	everywhere(t, func(t *testing.T, cfg objectstore.Config) {
		check(t, open(t, cfg).Ping(t.Context()))
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		noBucket, wrongKey := cfg, cfg
		noBucket.Bucket, wrongKey.SecretKey = "no-such-bucket", "wrong"
		for fault, c := range map[string]struct {
			ctx context.Context
			cfg objectstore.Config
		}{"no bucket": {t.Context(), noBucket}, "wrong key": {t.Context(), wrongKey}, "cancelled": {cancelled, cfg}} {
			store := open(t, c.cfg)
			results := map[string]error{
				"Ping":   store.Ping(c.ctx),
				"Delete": store.Delete(c.ctx, []string{"k"}),
			}
			_, results["List"] = store.List(c.ctx, "")
			// SeaweedFS creates a missing bucket on an administrator's upload.
			if c.cfg != noBucket {
				results["Put"] = store.Put(c.ctx, "k", upload([]byte("x")))
			}
			for call, err := range results {
				if err == nil {
					t.Errorf("%s: %s succeeded", fault, call)
				}
			}
		}
	})
}

func TestAPrivateAuthorityIsTrustedOnlyWithItsFile(t *testing.T) {
	forEachDriver(t, func(t *testing.T, cfg objectstore.Config) {
		secure := httptest.NewUnstartedServer(frontDoor(t, cfg))
		secure.EnableHTTP2 = true
		secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		secure.StartTLS()
		defer secure.Close()
		cfg.Endpoint = secure.URL
		wantRefusal(t, cfg, "ORDERFEED_S3_CA_FILE")
		cfg.CAFile = filepath.Join(t.TempDir(), "ca.pem")
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
		check(t, os.WriteFile(cfg.CAFile, authority, 0o600))
		check(t, open(t, cfg).Put(t.Context(), "k", upload([]byte("x"))))
	})
}

package importer

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/orderfile"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

func TestMain(m *testing.M) { apptest.Main(m) }

type texts []string

func (lines texts) Progress() (read, total int64) { return 0, 0 }

func (lines texts) Read(emit func(orderfile.Order) error) error {
	for _, text := range lines {
		if err := emit(orderfile.Order{JSON: []byte(text)}); err != nil {
			return err
		}
	}
	return nil
}

type shop struct {
	*apptest.Caller
	t   *testing.T
	api *client.Client
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	s := &shop{Caller: apptest.Start(t), t: t}
	s.connect(s.URL)
	return s
}

func (s *shop) connect(address string) {
	var err error
	s.api, err = client.New(address, s.Key)
	apptest.Must(s.t, err)
}

// imports checks the summary, and returns the refusals' messages.
func (s *shop) imports(config Config, lines []string, want Summary) (messages string) {
	s.t.Helper()
	config.Source, config.Progress = texts(lines), func(Progress) {}
	config.Refused = func(refusal Refusal) { messages += refusal.Cause.Message + "\n" }
	got, err := Run(s.t.Context(), s.api, config)
	if err != nil || got != want {
		s.t.Fatalf("the summary is %+v, not %+v (%v)\n%.500s", got, want, err, messages)
	}
	return messages
}

func (s *shop) find(externalID string) contract.Order {
	return apptest.Decode[contract.Page[contract.Order]](s.Get("/v1/orders?externalId=" + externalID).Want(200)).Items[0]
}

func numbered(count int, members ...string) (lines []string) {
	for i := range count {
		lines = append(lines, apptest.OrderJSON(append([]string{fmt.Sprintf(`"externalId":"%d"`, i)}, members...)...))
	}
	return lines
}

func wantIn(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func TestATopUpReplacesOnlyWhatChangedInTheFile(t *testing.T) {
	s := newShop(t)
	file := numbered(4)
	s.imports(Config{}, file, Summary{Created: 4})
	s.Do("POST", "/v1/orders/"+s.find("0").ID+"/payment", "").Want(200)
	s.Do("DELETE", "/v1/orders/"+s.find("1").ID, "").Want(204)
	file[0] = strings.Replace(file[0], "{", `{"note":null, `, 1)
	file[2] = apptest.OrderJSON(`"externalId":"2"`, `"note":"changed"`)

	wantIn(t, s.imports(Config{}, file, Summary{AlreadyImported: 3, Refused: 1}), "--update")
	s.imports(Config{Update: true, DryRun: true}, file, Summary{AlreadyImported: 3, Updated: 1})
	s.imports(Config{Update: true}, file, Summary{AlreadyImported: 3, Updated: 1})
	s.imports(Config{Update: true}, file, Summary{AlreadyImported: 4})
	s.imports(Config{Update: true, Label: "tuesday"}, file, Summary{AlreadyImported: 4})
	if s.find("0").Status != contract.StatusPaid || s.find("2").Note != "changed" || s.Head().Sequence != 7 {
		t.Errorf("the orders are %+v and %+v", s.find("0"), s.find("2"))
	}
}

func TestOfTwoOrdersWithOneNameTheEarlierWinsInEveryKindOfRun(t *testing.T) {
	s := newShop(t)
	file := append(numbered(1001), numbered(1)[0], numbered(1, `"note":"later"`)[0])
	s.imports(Config{DryRun: true}, file, Summary{Created: 1001, AlreadyImported: 1, Refused: 1})
	s.imports(Config{}, file, Summary{Created: 1001, AlreadyImported: 1, Refused: 1})
	wantIn(t, s.imports(Config{Update: true}, file, Summary{AlreadyImported: 1002, Refused: 1}), "came before")
	if head := s.Head(); head.Sequence != 1001 {
		t.Errorf("the head is %+v", head)
	}
}

func TestAnOrderWithoutANameNeedsALabelAndIsThenKnownByItsValue(t *testing.T) {
	s := newShop(t)
	priced := func(price, more string) []string {
		return []string{`{"currency":"GBP",` + more + `"items":[{"sku":"A","quantity":1,"unitPrice":` + price + `}]}`}
	}
	wantIn(t, s.imports(Config{}, priced("2.5", ""), Summary{Refused: 1}), "--label")
	s.imports(Config{Label: "monday"}, priced("2.5", ""), Summary{Created: 1})
	s.imports(Config{Label: "monday"}, priced(`"2.50"`, `"note":null,`), Summary{AlreadyImported: 1})
	s.imports(Config{Label: "monday"}, append(priced("2.5", ""), priced(`"2.5"`, "")...), Summary{AlreadyImported: 1, Created: 1})
	s.imports(Config{Label: "tuesday"}, priced("2.5", ""), Summary{Created: 1})
}

func TestAnExportImportedIntoItsOwnTenantDoublesNothing(t *testing.T) {
	s := newShop(t)
	line := string(s.Get("/v1/orders/" + s.Create(`"note":"old"`).ID).Body)
	s.imports(Config{}, []string{line}, Summary{AlreadyImported: 1})
	s.imports(Config{Update: true}, []string{strings.Replace(line, "old", "new", 1)}, Summary{Updated: 1})
}

func TestOrdersWithKeysOfFormatOneAreNotImportedAgain(t *testing.T) {
	s := newShop(t)
	for _, label := range []string{"", "monday"} {
		file := []string{apptest.OrderJSON(), apptest.OrderJSON(), apptest.OrderJSON(`"externalId":"e` + label + `"`)}
		var keys []string
		for i, line := range file {
			keys = append(keys, formatKey(formatOne, hashJSON([]byte(line), label), int64(i%2)))
		}
		_, err := s.api.CreateOrdersKeyed(t.Context(), bytes.Split([]byte(strings.Join(file, "\n")), []byte("\n")), keys)
		apptest.Must(t, err)
		s.Do("POST", "/v1/orders/"+s.find("e"+label).ID+"/payment", "").Want(200)
		s.imports(Config{Label: label}, file, Summary{AlreadyImported: 3})
	}
}

func TestRequestsFitAProxysLimit(t *testing.T) {
	s := newShop(t)
	server, err := url.Parse(s.URL)
	apptest.Must(t, err)
	var limit, refused atomic.Int64
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength > limit.Load() {
			refused.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
			return
		}
		httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
	}))
	defer front.Close()
	s.connect(front.URL)
	note := func(bytes int) string { return `"note":"` + strings.Repeat("x", bytes) + `"` }

	limit.Store(1_000_000)
	s.imports(Config{}, numbered(600, note(3000)), Summary{Created: 600})
	if refused.Load() > 0 {
		t.Error("a request passed 1 MB")
	}
	limit.Store(100_000)
	file := append(numbered(700, note(3000)), apptest.OrderJSON(`"externalId":"long"`, note(200_000)))
	wantIn(t, s.imports(Config{}, file, Summary{Created: 100, AlreadyImported: 600, Refused: 1}), "a proxy")
}

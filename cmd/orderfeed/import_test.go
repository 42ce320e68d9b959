package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/importer"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// orderLines has no external ids, and each of its orders three times. Its import needs a label.
func orderLines(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintln(&lines, apptest.OrderJSON(fmt.Sprintf(`"note":"é %d"`, i/3)))
	}
	return lines.String()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	writer.Close()
	return packed.String()
}

func imported(p *program, created, already, refused int64) {
	p.t.Helper()
	equal(p.t, fmt.Sprint(p.Args[1:]), parseLines[importer.Summary](p.t, p.stdout.String())[0],
		importer.Summary{Created: created, AlreadyImported: already, Refused: refused})
}

func TestAnImportKilledOnAPipeIsFinishedByRunningItAgain(t *testing.T) {
	sh, api := connected(t)
	killed := sh.command("import", "-", "--label", "a")
	pipe, err := killed.StdinPipe()
	apptest.Must(t, err)
	killed.start()
	_, err = io.WriteString(pipe, orderLines(1234))
	apptest.Must(t, err)
	teststack.Eventually(t, "the lines so far land", func() bool { return api.Head().Count == 1234 })
	killed.kill()

	sh.write("all.jsonl", orderLines(2500))
	imported(sh.start("import", "all.jsonl", "--label", "a").exits(0), 1266, 1234, 0)
	equal(t, "orders", api.Head().Count, 2500)
}

func TestBadLinesAreNamedAndFixingThemDoublesNothing(t *testing.T) {
	sh, api := connected(t)
	good := orderLines(3)
	bad := []string{
		"not, json", `{"currency":"pounds"}`, `{"note":"` + strings.Repeat("x", 5<<20) + `"}`, `{"currency":`, "{\"note\":\"caf\xe9\"}",
		`{"id":"ord_1","version":2,"deleted":true}`, `{"a":` + strings.Repeat("[", 9998) + strings.Repeat("]", 9998) + `}`, `{},{}`,
	}
	sh.write("f", bad[0]+"\n\n"+good+strings.Join(bad[1:], "\n")+"\n"+good)
	imported(sh.start("import", "f", "--label", "a").exits(exitRefused,
		"f, line 1: not a JSON object", "line 6: currency: ", "; items: ", "line 7: longer than", "line 8: not valid JSON",
		"line 9: not UTF-8", "line 10: the tombstone", "line 11: nested", "line 12: not valid JSON"), 6, 0, 8)

	sh.write("f", apptest.OrderJSON(`"note":"fixed"`)+"\n"+good+good)
	imported(sh.start("import", "f", "--label", "a").exits(0), 1, 6, 0)
	imported(sh.start("import", "f", "--label", "tuesday").exits(0), 7, 0, 0)
	equal(t, "orders", api.Head().Count, 14)
}

func TestOfTwoLinesWithOneExternalIDTheEarlierWins(t *testing.T) {
	sh, _ := connected(t)
	sh.write("f", orderLines(999)+apptest.OrderJSON(`"externalId":"e"`, `"note":"first"`)+"\n"+
		apptest.OrderJSON(`"externalId":"e"`, `"note":"second"`))
	imported(sh.start("import", "f", "--label", "a").exits(exitRefused, "line 1001: ", "existing order: ord_"), 1000, 0, 1)
	equal(t, "the note", parseLines[contract.Order](t, sh.run("orders", "list", "--external-id", "e"))[0].Note, "first")
}

func TestAFileIsTheSameHoweverItWasSaved(t *testing.T) {
	sh, _ := connected(t)
	clean := orderLines(6)
	sh.write("clean", clean)
	imported(sh.start("import", "clean", "--label", "a").exits(0), 6, 0, 0)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	packer, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"windows":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n \r\n"),
		"unended":  strings.TrimSpace(clean),
		"respelt":  strings.NewReplacer("é", `\u00e9`, `":`, `": `).Replace(clean),
		"utf-16":   wide,
		"two.gz":   gzipped(clean[:100]) + gzipped(clean[100:]),
		"file.zst": string(packer.EncodeAll([]byte(clean), nil)),
	} {
		sh.write(name, content)
		imported(sh.start("import", name, "--label", "a").exits(0), 0, 6, 0)
	}
}

func TestAFileOfAnotherKindGetsOneMessageAndImportsNothing(t *testing.T) {
	sh, api := connected(t)
	one := apptest.OrderJSON()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(orderLines(3))
	for content, cause := range map[string]string{
		wide: "--encoding utf-16le", "PAR1": "Parquet", "<html>\n": "HTML", "\xd0\xcf\x11\xe0": ".xls",
	} {
		sh.write("f", content)
		equal(t, "messages", strings.Count(sh.start("import", "f").exits(exitFailed, cause).stderr.String(), "\n"), 1)
	}
	sh.write("good", one)
	sh.start("import", "good", "missing").exits(exitFailed, "missing: no such file")
	equal(t, "orders", api.Head().Count, 0)
}

func TestATruncatedArchiveIsNamedAndTheWholeOneFinishesTheJob(t *testing.T) {
	sh, api := connected(t)
	whole := gzipped(orderLines(900))
	sh.write("f.gz", whole[:len(whole)*3/4])
	sh.start("import", "f.gz", "--label", "a").exits(exitFailed, "f.gz is truncated")
	landed := api.Head().Count
	sh.write("f.gz", whole)
	imported(sh.start("import", "f.gz", "--label", "a").exits(0), 900-landed, landed, 0)
}

func TestRespeltNumbersAndReorderedFieldsDoubleNothing(t *testing.T) {
	sh, _ := connected(t)
	sh.write("f", `{"currency":"GBP","note":"a\/b","items":[{"sku":"A","quantity":10.0,"unitPrice":2.50}]}`)
	imported(sh.start("import", "f", "--label", "a").exits(0), 1, 0, 0)
	sh.write("f", `{"items": [{"unitPrice": 2.5, "quantity": 10, "sku": "A"}], "note": "a/b", "currency": "GBP"}`)
	imported(sh.start("import", "f", "--label", "a").exits(0), 0, 1, 0)
}

func TestALaterExportAddsOnlyTheNewOrders(t *testing.T) {
	sh, api := connected(t)
	changed := api.Create(`"externalId":"e"`).ID
	ids := api.Seed(2)
	sh.run("export", "--out", "first")
	for _, id := range []string{changed, ids[0]} {
		sh.run("orders", "patch", id, `{"note":"changed"}`)
	}
	api.Create()
	sh.run("export", "--out", "later")
	other := sh.with("ORDERFEED_API_KEY=" + api.Server.Caller("other").Key)
	imported(other.start("import", "first").exits(0), 3, 0, 0)
	imported(other.start("import", "later").exits(exitRefused, "--update"), 1, 1, 2)
	third := sh.with("ORDERFEED_API_KEY=" + api.Server.Caller("third").Key)
	imported(third.start("import", "first", "later").exits(exitRefused), 4, 1, 2)
}

func TestADamagedExportImportsNothing(t *testing.T) {
	sh, api := connected(t)
	api.Create(`"note":"sound"`)
	sh.run("export", "--out", "out", "--compression", "none")
	const part = "out/orders-00000.jsonl"
	text, err := os.ReadFile(sh.path(part))
	apptest.Must(t, err)
	sh.write(part, strings.Replace(string(text), "sound", "wound", 1))
	sh.start("import", "out").exits(exitFailed, part+" is damaged")
	equal(t, "orders", api.Head().Count, 1)
}

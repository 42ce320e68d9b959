//go:build browser && examples

package console_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

func TestTheShownCommandDownloadsEveryFileAndTheShownQueryCountsEachOrderOnce(t *testing.T) {
	t.Parallel()
	deployment := apptest.NewDeployment(t)
	deployment.Config.Export.PartOrders = 2
	c := deployment.Serve(app.All).Caller("shop")
	for range 5 {
		c.Do(http.MethodPost, "/v1/orders", `{"currency":"GBP","note":"two\nlines","charges":[{"type":"FEE","amount":"0.001"}],
			"items":[{"sku":"007","quantity":1,"unitPrice":"0.10"},{"sku":"B","quantity":1,"unitPrice":"0.20"}]}`).Want(http.StatusCreated)
	}
	page := signedIn(t, c)
	// DuckDB needs an extension to read links, so the query reads the files that the command saved from them.
	links := regexp.MustCompile(`'http[^']*filename%3D(?:%22)?([\w.-]+)[^']*'`)
	for _, choices := range [][]string{{"JSON Lines"}, {"Parquet"}, {"CSV", "A row for each order"}, {"CSV", "A row for each item"}} {
		page.press("Exports")
		page.tick("Files for a program")
		page.tick("In one file")
		for i, choice := range choices {
			page.choose([]string{"format", "rows"}[i], choice)
		}
		page.press("Start export")
		page.sees(".download", "5 orders in")
		download := page.text(`document.querySelector("[aria-label='the download command']").textContent`)
		query := page.text(`document.querySelector("[aria-label='the query with a row for each order']").textContent`)
		query = strings.TrimSuffix(links.ReplaceAllString(query, "'$1'"), ";")

		const count = `import duckdb, sys; print(*duckdb.sql(f"SELECT count(*), sum(total) FROM ({sys.argv[1]})").fetchone())`
		command := exec.CommandContext(t.Context(), "bash", "-ec", download+"\n"+`test -s manifest.json; "$@"`,
			"bash", teststack.Python(t), "-c", count, query)
		command.Dir, command.Stderr, command.Env = t.TempDir(), t.Output(), append(os.Environ(), "no_proxy=*")
		if got, err := command.Output(); string(got) != "5 1.505000\n" {
			t.Errorf("%v: got %q, %v from %s", choices, got, err, query)
		}
	}
}

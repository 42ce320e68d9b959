package app_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/app/apptest"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const settingsIntroduction = `# Settings

<!-- Generated from the flags: go test ./app -run Settings -update -->

These are the settings of ` + "`orderfeed serve`" + `. Each service needs MongoDB and the server's secret, and
[Deploying](deploying.md) says which other stores it needs. A service ignores the settings of the other services.

- Each variable is also a flag. For example, ` + "`ORDERFEED_RATE_LIMIT` is `--rate-limit`" + `. A flag takes priority over its variable.
- Give secrets as variables, because other users of the computer can see flags.
- Write durations as in Go, such as ` + "`90s` or `840h`" + `. Separate the values of a list with commas.

` + "`ORDERFEED_LISTEN` is the address of the API, `/healthz` and `/readyz`. It is `127.0.0.1:8080` by default." + `
[Traces](operating.md#traces) use OpenTelemetry's own variables.
`

func TestTheSettingsPageIsWhatTheFlagsSay(t *testing.T) {
	parser, err := kong.New(&app.Config{}, kong.NoDefaultHelp())
	apptest.Must(t, err)
	var page strings.Builder
	page.WriteString(settingsIntroduction)
	var section string
	for _, setting := range parser.Model.Flags {
		variable := "ORDERFEED_" + strings.ToUpper(strings.ReplaceAll(setting.Name, "-", "_"))
		if len(setting.Envs) != 1 || setting.Envs[0] != variable {
			t.Errorf("--%s has the variables %v; want %s", setting.Name, setting.Envs, variable)
		}
		if title := cmp.Or(setting.Group, &kong.Group{Title: "Every service"}).Title; title != section {
			section = title
			fmt.Fprintf(&page, "\n## %s\n\n| Variable | Default | Meaning |\n|---|---|---|\n", section)
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", variable, strings.TrimPrefix("`"+setting.Default+"`", "``"), setting.Help)
	}

	const path = "../docs/settings.md"
	if *update {
		apptest.Must(t, os.WriteFile(path, []byte(page.String()), 0o644))
	}
	if written, err := os.ReadFile(path); err != nil || string(written) != page.String() {
		t.Fatal("docs/settings.md is out of date; run: go test ./app -run Settings -update")
	}
}

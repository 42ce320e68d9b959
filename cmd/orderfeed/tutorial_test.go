//go:build examples

package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/orderfeed/orderfeed/app/apptest"
)

// tutorialStep is a command, and the output that the tutorial shows for it. A line of "…" stands for any lines.
type tutorialStep struct{ command, shown string }

var (
	commandBlock = regexp.MustCompile("(?s)```(sh|console)\n(.*?)```")
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	// A token is an id, an API key, a digest or a feed cursor.
	token = regexp.MustCompile(`\b(?:ord|key|ofk)_\w+|\b[0-9a-f]{16}\b|\bA[\w-]{33}`)
	// These differ between runs too: a duration, the port, and the time of an event.
	varying = regexp.MustCompile(`\bin [0-9.]+m?s\b|127\.0\.0\.1:\d+|\S+ \S+Z order\.`)
)

// tutorialSteps takes an sh block as one command without output. In a console block, each command follows "$ ".
func tutorialSteps(page string) (steps []tutorialStep) {
	for _, block := range commandBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			steps = append(steps, tutorialStep{command: block[2]})
			continue
		}
		for _, exchange := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(exchange, "\n")
			steps = append(steps, tutorialStep{command, shown})
		}
	}
	return steps
}

// runInTerminal runs the steps in one shell, and returns the output of each. Only a terminal gets tables.
func runInTerminal(sh shell, steps []tutorialStep) []string {
	const endOfStep = "\x1e"
	script := "set -e -o pipefail\n"
	for _, step := range steps {
		script += fmt.Sprintf("%s\nprintf %s\n", step.command, endOfStep)
	}
	orderfeed, bin := sh.command(), sh.t.TempDir()
	apptest.Must(sh.t, os.Symlink(orderfeed.Path, filepath.Join(bin, "orderfeed")))

	ctx, cancel := context.WithTimeout(sh.t.Context(), 3*time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "-c", script)
	bash.Dir = sh.dir
	bash.Env = slices.Concat(orderfeed.Env, []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "TERM=dumb", "no_proxy=*"})
	terminal, err := pty.Start(bash)
	apptest.Must(sh.t, err)
	defer terminal.Close()
	printed, _ := io.ReadAll(terminal) // Linux reports the end of a terminal as an error.
	if err := bash.Wait(); err != nil {
		sh.t.Fatalf("a command failed: %v\n%s", err, printed)
	}
	return strings.Split(colour.ReplaceAllString(string(printed), ""), endOfStep)
}

// plainLines removes blank lines, the widths of columns, and what varies apart from tokens.
func plainLines(text string) (plain string) {
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			plain += varying.ReplaceAllString(strings.Join(words, " "), "*") + "\n"
		}
	}
	return plain
}

// shownPattern matches output like the shown one, with a group for each token.
func shownPattern(shown string) *regexp.Regexp {
	pattern := token.ReplaceAllLiteralString(regexp.QuoteMeta(plainLines(shown)), "("+token.String()+")")
	return regexp.MustCompile("^" + strings.ReplaceAll(pattern, "…\n", `(?:.*\n)*`) + "$")
}

// The test needs bash, curl, jq and sqlite3, as a reader of the tutorial does.
func TestTheTutorialsCommandsPrintWhatItShows(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/tutorial.md")
	apptest.Must(t, err)
	steps, sh := tutorialSteps(string(page)), newShell(t)
	equal(t, "the first command", steps[0].command, "orderfeed dev")
	dev := sh.with("ORDERFEED_LISTEN=127.0.0.1:0").start("dev")
	dev.says(`Console +\S+\n`)
	outputs := slices.Concat([]string{dev.stdout.String()}, runInTerminal(sh, steps[1:]))

	// Where the tutorial shows one token twice, such as a digest, the real ones must be equal too.
	realTokens := map[string]string{}
	for i, step := range steps {
		match := shownPattern(step.shown).FindStringSubmatch(plainLines(outputs[i]))
		if match == nil {
			t.Errorf("%s printed:\n%s\nThe tutorial shows:\n%s", step.command, outputs[i], step.shown)
			continue
		}
		for j, shown := range token.FindAllString(step.shown, -1) {
			earlier, seen := realTokens[shown]
			if seen && earlier != match[j+1] {
				t.Errorf("%s printed %s, where an earlier command printed %s", step.command, match[j+1], earlier)
			}
			realTokens[shown] = match[j+1]
		}
	}
}

// Orderfeed is an orders API whose data can be copied out fast and provably whole. This is its one binary: the
// servers, the operator's commands and the command-line client.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
)

// version is set by -ldflags "-X main.version=v1.2.3". Without it, the build's own record serves.
var version string

const description = `An orders API whose data can be copied out fast and provably whole.

New here? "orderfeed demo" shows the whole path, and "orderfeed dev" runs a server that the other commands find by themselves.

Exit status: 0 done, 1 failed, 2 wrong usage, 3 some records refused, 130 interrupted.`

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`
	JSON    bool             `help:"Print JSON Lines on a terminal too."`

	Demo  demoCommand  `cmd:"" group:"Run" help:"Show and check the whole path, on a temporary server."`
	Dev   devCommand   `cmd:"" group:"Run" help:"Run the stores and all three services on this computer."`
	Serve serveCommand `cmd:"" group:"Run" help:"Run a service against the stores named in the environment."`

	Orders ordersCommand `cmd:"" group:"Use" help:"List, read and change orders."`
	Import importCommand `cmd:"" group:"Use" help:"Load orders from CSV, Excel or JSON files."`
	Seed   seedCommand   `cmd:"" group:"Use" help:"Create sample orders."`
	Erase  eraseCommand  `cmd:"" group:"Use" help:"Remove a person's data from every copy on the server."`

	Export   exportCommand   `cmd:"" group:"Copy out" help:"Download a snapshot of the orders, as a folder or as one file."`
	Changes  changesCommand  `cmd:"" group:"Copy out" help:"Print the change feed."`
	Sync     syncCommand     `cmd:"" group:"Copy out" help:"Keep a verified replica in SQLite, PostgreSQL or Delta Lake."`
	Webhooks webhooksCommand `cmd:"" group:"Copy out" help:"Manage webhook endpoints and deliveries, and print webhooks."`

	Keys  keysCommand  `cmd:"" group:"Operate" help:"Manage API keys, directly in MongoDB."`
	Check checkCommand `cmd:"" group:"Operate" help:"Compare the stored orders with their digests, and repair them."`
	Feed  feedCommand  `cmd:"" group:"Operate" help:"Make every reader reload."`
}

func main() {
	ctx := interruptible()
	var line commandLine
	parser := kong.Must(&line, kong.Name("orderfeed"), kong.Description(description),
		kong.Vars{"version": "orderfeed " + buildVersion()}, kong.BindTo(ctx, (*context.Context)(nil)),
		kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120})
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	out := terminal.New(line.JSON)
	if err != nil {
		os.Exit(reportUsage(out, err))
	}
	err = command.Run(out)
	os.Exit(report(ctx, out, cmp.Or(out.Flush(), err)))
}

// interruptible returns a context that the first Ctrl-C ends. The second ends the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		// timeout(1) and some supervisors signal both the process and its group, which is still one request to stop.
		first := time.Now()
		for range signals {
			if time.Since(first) > 100*time.Millisecond {
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx
}

// untilInterrupted is the outcome of a command whose normal end is Ctrl-C.
func untilInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// Validate refuses empty values: a script's unset variable must not turn a filter into "everything".
func (*commandLine) Validate(parsed *kong.Context) error {
	for _, step := range parsed.Path {
		given := step.Positional
		if step.Flag != nil && step.Flag.Name != "cursor" { // as in the API, an empty cursor is the beginning
			given = step.Flag.Value
		}
		if given != nil && isEmpty(given.Target) {
			return fmt.Errorf("%s is empty; give a value or leave it out", given.ShortSummary())
		}
	}
	return nil
}

// isEmpty also holds for a list of blanks, which is what "$A,$B" gives when both are unset.
func isEmpty(value reflect.Value) bool {
	if list, ok := reflect.TypeAssert[[]string](value); ok {
		return strings.TrimSpace(strings.Join(list, "")) == ""
	}
	return (value.Kind() == reflect.String || value.Kind() == reflect.Slice) && value.Len() == 0
}

func buildVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}

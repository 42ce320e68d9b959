// Orderfeed is an orders API whose data can be copied out fast and provably whole. This is its one binary: the
// servers, the operator's commands and the command-line client.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	Dev   devCommand   `cmd:"" group:"Run" help:"Run the stores and all three services on this computer."`
	Serve serveCommand `cmd:"" group:"Run" help:"Run a service against the stores named in the environment."`
	Keys  keysCommand  `cmd:"" group:"Operate" help:"Manage API keys, directly in MongoDB."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(&commandLine{}, kong.Name("orderfeed"), kong.BindTo(ctx, (*context.Context)(nil)))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "orderfeed:", err)
		os.Exit(1)
	}
}

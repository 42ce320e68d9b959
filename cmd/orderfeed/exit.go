package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitRefused     = 3
	exitInterrupted = 130
	exitClosedPipe  = 141 // as a shell reports SIGPIPE
)

// refusedError says that a command ran to its end without some of its records.
type refusedError struct{ error }

// report tells of a command's failure, and returns the exit status.
func report(ctx context.Context, out *terminal.Terminal, err error) int {
	if err == nil {
		return 0
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(failed, syscall.EPIPE) {
		return exitClosedPipe
	}
	refused := errors.As(err, new(refusedError)) // An interruption is the normal end of a follower.
	if ctx.Err() != nil && !refused {
		out.Notef("orderfeed: interrupted")
		return exitInterrupted
	}
	for line := range strings.SplitSeq("orderfeed: "+err.Error(), "\n") {
		out.Notef("%s", line)
	}
	if refusal, ok := errors.AsType[*contract.Error](err); ok {
		for _, fault := range faults(refusal) {
			if !strings.Contains(err.Error(), fault) || len(refusal.Details) > 1 {
				out.Notef("  %s", fault)
			}
		}
	}
	if refused {
		return exitRefused
	}
	return exitFailed
}

// password matches one in a URL or in a connection string, which the parser quotes if it is in the wrong place.
var password = regexp.MustCompile(`(://[^:/\s]*:)\S+@|(password=)\S+`)

func reportUsage(out *terminal.Terminal, err error) int {
	command := "orderfeed"
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context.Selected() != nil {
		command = parse.Context.Selected().FullPath()
	}
	out.Notef("orderfeed: %s", password.ReplaceAllString(err.Error(), "$1$2…"))
	out.Notef(`Run "%s --help" for usage.`, command)
	return exitUsage
}

// faults lists all that the server found wrong with a request or an order.
func faults(refusal *contract.Error) (all []string) {
	for _, detail := range refusal.Details {
		all = append(all, strings.TrimPrefix(detail.Field+": "+detail.Reason, ": "))
	}
	if refusal.ExistingID != "" {
		all = append(all, fmt.Sprint("existing order: ", refusal.ExistingID))
	}
	return all
}

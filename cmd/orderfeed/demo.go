package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/demo"
	"github.com/orderfeed/orderfeed/cmd/orderfeed/internal/terminal"
	"github.com/orderfeed/orderfeed/pkg/client"
)

type demoCommand struct{}

func (*demoCommand) Help() string {
	return "It creates orders, pages through them, exports during writes, verifies the webhook, follows the feed " +
		"and compares digests. It leaves no data behind, and exits with 0 only if every check held."
}

func (*demoCommand) Run(ctx context.Context, out *terminal.Terminal) (err error) {
	// A closed pipe must not end the process before the folder is removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "ORDERFEED_") {
			_ = os.Unsetenv(name) // It fails only on a name that cannot have been set.
		}
	}
	var dev devCommand
	if err := kong.ApplyDefaults(&dev); err != nil {
		return err
	}
	dev.Listen = "127.0.0.1:0"
	dev.Dir, err = os.MkdirTemp("", "orderfeed-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dev.Dir)) }()

	running, stop := context.WithCancel(ctx)
	defer stop()
	say := func(format string, args ...any) {
		out.Printf(format, args...)
		if out.Flush() != nil { // main reports it
			stop()
		}
	}
	say("Starting MongoDB, NATS, S3 and Orderfeed in a temporary folder.")
	return dev.run(running, slog.LevelError, func(ctx context.Context, url, key string) error {
		defer stop()
		api, err := client.New(url, key)
		if err != nil {
			return err
		}
		return demo.Run(ctx, api, say)
	})
}

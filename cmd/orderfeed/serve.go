package main

import (
	"context"
	"log/slog"
	"os"
	"strconv"
	"syscall"

	"github.com/orderfeed/orderfeed/app"
)

type serveCommand struct {
	Service string `arg:"" enum:"orders,export,notify,all" help:"orders, export, notify or all."`
	Listen  string `env:"ORDERFEED_LISTEN" default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address of the API, /healthz and /readyz."`

	app.Config `embed:""`
}

func (*serveCommand) Help() string {
	return `Example, against the stores of "orderfeed dev --infra-only":

	set -a; . .orderfeed/env; set +a
	orderfeed serve all`
}

func (c *serveCommand) Run(ctx context.Context) error {
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))
	listener, err := listen(c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := c.ResolvePublicURL(c.Service, listener.Addr()); err != nil {
		return err
	}
	c.Export.Release = buildVersion()
	server, err := app.New(ctx, c.Config, log, c.Service)
	if err != nil {
		return err
	}
	if c.Service == "export" {
		yieldProcessors()
		collectSooner()
	}
	if c.Service == "orders" {
		limitMemory(ordersMemoryLimit)
	}
	log.Info("serving", "service", c.Service, "address", listener.Addr().String())
	return server.Run(ctx, listener)
}

// yieldProcessors lets the API and the database go first where they share a Linux machine with exports, which use every
// processor that they can get. A priority belongs to a thread there, and new threads inherit it.
func yieldProcessors() {
	const lowest = 19
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = syscall.Setpriority(syscall.PRIO_PROCESS, id, lowest) // It is only a courtesy.
		}
	}
}

package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
	"github.com/orderfeed/orderfeed/pkg/client"
)

// server is a running process that serves HTTP. It is stopped after the scenario.
type server struct {
	url     string
	sdk     *client.Client
	command *exec.Cmd
	// stop ends the process in order and waits for it.
	stop func()
}

// environment holds the settings of the deployment's processes, then any others as NAME=value.
func (d *deployment) environment(settings ...string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "ORDERFEED_")
	})
	return slices.Concat(inherited, d.rig.stack.Env(), []string{
		"ORDERFEED_MONGO_URI=" + d.mongoURI, "ORDERFEED_NATS_URL=" + d.nats.URL, "ORDERFEED_API_KEY=" + d.key,
		"ORDERFEED_RATE_LIMIT=0", "ORDERFEED_WEBHOOK_ALLOW_CIDRS=127.0.0.0/8",
	}, settings)
}

// serve runs `orderfeed serve SERVICE`.
func (d *deployment) serve(ctx context.Context, service string, settings ...string) (*server, error) {
	return d.serveBinary(ctx, d.rig.binary, service, settings...)
}

func (d *deployment) serveBinary(ctx context.Context, binary, service string, settings ...string) (*server, error) {
	return d.start(ctx, exec.Command(binary, "serve", service), settings)
}

// serving makes a deployment, such as rig.empty, with one service running.
func serving(
	ctx context.Context, deploy func(context.Context,
	) (*deployment, error), service string) (*deployment, *server, error) {
	d, err := deploy(ctx)
	if err != nil {
		return nil, nil, err
	}
	started, err := d.serve(ctx, service)
	return d, started, err
}

// serveChild runs one of children, which listens on ORDERFEED_LISTEN and answers /readyz.
func (d *deployment) serveChild(ctx context.Context, child string, settings ...string) (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return d.start(ctx, exec.Command(self), append(settings, childVariable+"="+child))
}

// command is a client command of orderfeed, aimed at the server.
func (d *deployment) command(ctx context.Context, at *server, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, d.rig.binary, args...)
	command.Env = d.environment("ORDERFEED_URL=" + at.url)
	return command
}

func (d *deployment) start(ctx context.Context, command *exec.Cmd, settings []string) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	free.Close()
	var output strings.Builder
	command.Env, command.Stderr = d.environment(append(settings, "ORDERFEED_LISTEN="+free.Addr().String())...), &output
	if err := command.Start(); err != nil {
		return nil, err
	}
	running, ended := context.WithCancel(ctx)
	exited := make(chan struct{})
	go func() {
		if err := command.Wait(); err != nil {
			fmt.Fprintf(os.Stderr, "%v ended with %v:\n%s", command.Args, err, output.String())
		}
		ended()
		close(exited)
	}()
	s := &server{url: "http://" + free.Addr().String(), command: command, stop: sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		<-exited
	})}
	d.rig.afterScenario(s.stop)
	for fetch(running, http.MethodGet, s.url+"/readyz", "", nil, nil) != nil {
		if !background.Sleep(running, 10*time.Millisecond) {
			return nil, fmt.Errorf("%v did not start", command.Args)
		}
	}
	s.sdk, err = client.New(s.url, d.key)
	return s, err
}

package apptest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/orderfeed/orderfeed/internal/app"
	"github.com/orderfeed/orderfeed/internal/teststack"
)

// childVariable makes a test binary run the named service instead of its tests.
const childVariable = "ORDERFEED_TEST_SERVICE"

// Main is the TestMain of a package that uses apptest.
func Main(m *testing.M) {
	if service := os.Getenv(childVariable); service != "" {
		if err := serveAsChild(service); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	teststack.Main(m)
}

// serveAsChild reads its settings from standard input, prints its URL, and serves until standard input closes.
func serveAsChild(service string) error {
	var config app.Config
	if err := json.NewDecoder(os.Stdin).Decode(&config); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	server, err := app.New(ctx, config, slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})), service)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println("http://" + listener.Addr().String())
	return server.Run(ctx, listener)
}

// Process is a Server in a process of its own.
type Process struct {
	*Server
	command *exec.Cmd
	wait    func()
}

// Spawn runs a service in a new process. It is killed when the test ends.
func (d *Deployment) Spawn(service string) *Process {
	d.t.Helper()
	self, err := os.Executable()
	Must(d.t, err)
	command := exec.Command(self)
	command.Env, command.Stderr = append(os.Environ(), childVariable+"="+service), d.t.Output()
	settings, err := command.StdinPipe()
	Must(d.t, err)
	output, err := command.StdoutPipe()
	Must(d.t, err)
	Must(d.t, command.Start())
	process := &Process{Server: &Server{Deployment: d}, command: command, wait: sync.OnceFunc(func() { _ = command.Wait() })}
	process.Stop = func() {
		settings.Close()
		process.wait()
	}
	d.t.Cleanup(process.Kill)

	Must(d.t, json.NewEncoder(settings).Encode(d.Config))
	url, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		d.t.Fatalf("the %s process did not start: %v", service, err)
	}
	process.URL = strings.TrimSpace(url)
	return process
}

// Kill ends the process as a crash would, and waits for it.
func (p *Process) Kill() {
	_ = p.command.Process.Kill()
	p.wait()
}

// Pause freezes the process.
func (p *Process) Pause() { Must(p.t, p.command.Process.Signal(syscall.SIGSTOP)) }

// Resume undoes Pause.
func (p *Process) Resume() { Must(p.t, p.command.Process.Signal(syscall.SIGCONT)) }

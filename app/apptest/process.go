package apptest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/internal/testkit/wallclock"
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
	input := json.NewDecoder(os.Stdin)
	if err := input.Decode(&config); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		defer cancel()
		followClockOffsets(input)
	}()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := config.ResolvePublicURL(service, listener.Addr()); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	server, err := app.New(ctx, config, log, service)
	if err != nil {
		return err
	}
	fmt.Println("http://" + listener.Addr().String())
	return server.Run(ctx, listener)
}

// followClockOffsets applies each offset until the input ends. It answers each with a line: empty, or the error.
func followClockOffsets(input *json.Decoder) {
	var offset time.Duration
	for input.Decode(&offset) == nil {
		if err := wallclock.SetOffset(offset); err != nil {
			fmt.Print(err)
		}
		fmt.Println()
	}
}

// Process is a Server in a process of its own. The test fails if it crashes.
type Process struct {
	*Server
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
	killed  atomic.Bool
	exited  chan struct{}
}

// Spawn runs a service in a new process. It is killed when the test ends.
func (d *Deployment) Spawn(service string) *Process {
	d.t.Helper()
	process, err := d.TrySpawn(service, d.Config)
	Must(d.t, err)
	return process
}

// TrySpawn is Spawn with the process's own settings, for a start that may fail, as while a store is away. It may be
// called from any goroutine.
func (d *Deployment) TrySpawn(service string, config app.Config) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Env = append(os.Environ(), childVariable+"="+service)
	command.Stderr = d.t.Output()
	input, inErr := command.StdinPipe()
	output, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	process := &Process{command: command, input: input, output: bufio.NewReader(output), exited: make(chan struct{})}
	url, err := ask(process, config)
	if err != nil {
		_ = command.Process.Kill()
		return nil, fmt.Errorf("the %s process did not start: %w", service, errors.Join(err, command.Wait()))
	}

	process.Server = &Server{Deployment: d, URL: url}
	process.Stop = func() {
		input.Close()
		<-process.exited
	}
	go func() {
		defer close(process.exited)
		if err := command.Wait(); err != nil && !process.killed.Load() {
			d.t.Errorf("the %s process crashed: %v", service, err)
		}
	}()
	d.t.Cleanup(process.Kill)
	return process, nil
}

// ask sends the process a message and returns the line that it answers.
func ask[Message any](p *Process, message Message) (string, error) {
	if err := json.NewEncoder(p.input).Encode(message); err != nil {
		return "", err
	}
	answer, err := p.output.ReadString('\n')
	return strings.TrimSpace(answer), err
}

// SetClockOffset puts the process's wall clock ahead of the true time by offset. It needs wallclock.Supported.
func (p *Process) SetClockOffset(offset time.Duration) error {
	refusal, err := ask(p, offset)
	if refusal != "" {
		return errors.New(refusal)
	}
	return err
}

// Kill ends the process as a crash would, and waits for it.
func (p *Process) Kill() {
	p.killed.Store(true)
	_ = p.command.Process.Kill()
	<-p.exited
}

// Pause freezes the process.
func (p *Process) Pause() { Must(p.t, p.command.Process.Signal(syscall.SIGSTOP)) }

// Resume undoes Pause.
func (p *Process) Resume() { Must(p.t, p.command.Process.Signal(syscall.SIGCONT)) }

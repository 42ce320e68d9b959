package localstack

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/orderfeed/orderfeed/internal/base/background"
)

// stopTimeout is how long a child may take to shut down before it is killed.
const stopTimeout = 30 * time.Second

// watchdog kills its own process group when its input closes. The system closes that input however this program ends.
// The watchdog is a shell, so that it survives when this program is killed by name.
const watchdog = `trap '' HUP INT TERM; read -r line; kill -s KILL 0`

// process is a child that cannot outlive us. It shares a process group with its watchdog alone, so a terminal's
// Ctrl-C does not reach it.
type process struct {
	cmd      *exec.Cmd
	exited   chan struct{}
	err      error // how it ended; set before exited closes
	expected atomic.Bool
}

func spawn(cmd *exec.Cmd, log *os.File) (*process, error) {
	guard := exec.Command("/bin/sh", "-c", watchdog)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	guardInput, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	stopGuard := func() {
		guardInput.Close()
		_ = guard.Wait() // It always ends by its own signal.
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Pgid = true, guard.Process.Pid
	if err := cmd.Start(); err != nil {
		stopGuard()
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		stopGuard()
		close(p.exited)
	}()
	return p, nil
}

// await repeats ready, once the address takes connections, until it succeeds. Otherwise it kills the process.
func (p *process) await(ctx context.Context, address string, ready func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-p.exited:
			cancel(fmt.Errorf("it ended with %s", p.cmd.ProcessState))
		case <-ctx.Done():
		}
	}()
	// Clients back off for long after a refused connection, so they are not asked before the port is open.
	err := poll(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err == nil {
		err = poll(ctx, ready)
	}
	if err != nil {
		p.kill()
	}
	return err
}

// stop asks the process to end, even if it is paused, and waits.
func (p *process) stop() error { return p.stopWith(syscall.SIGTERM) }

func (p *process) stopWith(signal syscall.Signal) error {
	p.expected.Store(true)
	p.signal(signal)
	p.signal(syscall.SIGCONT)
	select {
	case <-p.exited:
		return nil
	case <-time.After(stopTimeout):
		p.kill()
		return fmt.Errorf("%s did not stop within %s and was killed", p.cmd.Path, stopTimeout)
	}
}

func (p *process) kill() {
	p.expected.Store(true)
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal) // It fails only if the process is already gone.
}

// poll repeats try until it succeeds or the context ends.
func poll(ctx context.Context, try func(context.Context) error) error {
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if !background.Sleep(ctx, 5*time.Millisecond) {
			return fmt.Errorf("%w; last attempt: %w", context.Cause(ctx), err)
		}
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
	"github.com/orderfeed/orderfeed/pkg/contract"
)

// asProgram makes the test binary run main instead of its tests.
const asProgram = "RUN_AS_ORDERFEED"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	apptest.Main(m)
}

// shell is a user in a folder, with some variables set.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

func newShell(t *testing.T, env ...string) shell { return shell{t, t.TempDir(), env} }

// connected starts a server, and returns a shell that points at it.
func connected(t *testing.T) (shell, *apptest.Caller) {
	t.Parallel()
	api := apptest.Start(t)
	return newShell(t, "ORDERFEED_URL="+api.URL, "ORDERFEED_API_KEY="+api.Key), api
}

func (s shell) with(env ...string) shell {
	s.env = slices.Concat(s.env, env)
	return s
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) write(name, content string) {
	s.t.Helper()
	apptest.Must(s.t, os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
	apptest.Must(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

// output is a stream that may be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// program is one run of orderfeed.
type program struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
	exited         chan struct{}
}

func (s shell) command(args ...string) *program {
	self, err := os.Executable()
	apptest.Must(s.t, err)
	p := &program{Cmd: exec.Command(self, args...), t: s.t, exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "ORDERFEED_") })
	p.Dir, p.Env, p.Stdout, p.Stderr = s.dir, slices.Concat(inherited, s.env, []string{asProgram + "=1"}), &p.stdout, &p.stderr
	return p
}

func (p *program) start() *program {
	p.t.Helper()
	apptest.Must(p.t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.exited)
	}()
	p.t.Cleanup(func() {
		_ = p.Process.Signal(os.Interrupt)
		p.await()
	})
	return p
}

func (p *program) await() {
	select {
	case <-p.exited:
	case <-time.After(3 * time.Minute):
		p.t.Errorf("%v did not end", p.Args[1:])
		p.kill()
	}
}

func (p *program) kill() {
	_ = p.Process.Kill()
	<-p.exited
}

func (p *program) interrupt() *program {
	apptest.Must(p.t, p.Process.Signal(os.Interrupt))
	return p
}

// exits waits for the status, and for each of the texts to be on standard error.
func (p *program) exits(status int, notes ...string) *program {
	p.t.Helper()
	p.await()
	if p.ProcessState.ExitCode() != status {
		p.t.Fatalf("%v: %v, want %d\n%.2000s%s", p.Args[1:], p.ProcessState, status, &p.stdout, &p.stderr)
	}
	for _, note := range notes {
		if !strings.Contains(p.stderr.String(), note) {
			p.t.Fatalf("%v did not say %q:\n%s", p.Args[1:], note, &p.stderr)
		}
	}
	return p
}

// says waits for the pattern on either stream, and returns its last group.
func (p *program) says(pattern string) (found string) {
	p.t.Helper()
	teststack.Eventually(p.t, "output like "+pattern, func() bool {
		var ended bool
		select {
		case <-p.exited:
			ended = true
		default:
		}
		match := regexp.MustCompile(pattern).FindStringSubmatch(p.stdout.String() + p.stderr.String())
		if match != nil {
			found = match[len(match)-1]
		} else if ended {
			p.t.Fatalf("%v ended without saying %s:\n%s%s", p.Args[1:], pattern, &p.stdout, &p.stderr)
		}
		return match != nil
	})
	return found
}

func (s shell) start(args ...string) *program { return s.command(args...).start() }

// run returns the results of a command that must succeed.
func (s shell) run(args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(0).stdout.String()
}

func parseLines[T any](t *testing.T, text string) (values []T) {
	t.Helper()
	for line := range strings.Lines(text) {
		var value T
		apptest.Must(t, json.Unmarshal([]byte(line), &value))
		values = append(values, value)
	}
	return values
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.start("orders", "list", "--statu", "paid").exits(exitUsage, `did you mean "--status"`, "orderfeed orders list --help")
	sh.start("orders", "list", "--customer-id", "").exits(exitUsage, "--customer-id is empty")
	sh.start("export", "--out", "x", "--since", "").exits(exitUsage, "--since is empty")
	sh.start("orders", "list", "--ids", ",").exits(exitUsage, "--ids is empty")
	sh.start("export", "--out", "x", "--status", " ,,").exits(exitUsage, "--status is empty")
	sh.start("seed", "--count=-1").exits(exitUsage, "--count")
	sh.start("--version").exits(0).says(`^orderfeed \S+\n$`)
}

func TestTheKeyOfTheDevFileGoesOnlyToItsOwnServer(t *testing.T) {
	_, api := connected(t)
	api.Create()
	sh := newShell(t)
	sh.start("orders", "digest").exits(exitFailed, "no server is named")

	sh.write(devEnvFile, "ORDERFEED_URL="+api.URL+"\nORDERFEED_API_KEY="+api.Key+"\n")
	equal(t, "the file's tenant", sh.run("orders", "list", "--count"), "1\n")
	own := sh.with("ORDERFEED_API_KEY=" + api.Server.Caller("other").Key)
	equal(t, "the variable's tenant", own.run("orders", "list", "--count"), "0\n")
	sh.with("ORDERFEED_URL="+api.URL+"/other").start("orders", "digest").exits(exitFailed, "no API key")
	sh.start("orders", "digest", "--url", api.URL+"/other").exits(exitFailed, "no API key")
}

func TestAnEmptyVariableDoesNotFallBackOnTheDevFile(t *testing.T) {
	_, api := connected(t)
	sh := newShell(t)
	sh.write(devEnvFile, "ORDERFEED_URL="+api.URL+"\nORDERFEED_API_KEY="+api.Key+"\nORDERFEED_MONGO_URI="+api.Config.MongoURI+"\n")
	for _, given := range []struct{ variable, command string }{
		{"ORDERFEED_URL", "orders digest"},
		{"ORDERFEED_API_KEY", "orders digest"},
		{"ORDERFEED_URL", "keys list"},
		{"ORDERFEED_MONGO_URI", "feed reset"},
		{"ORDERFEED_WEBHOOK_SECRET", "webhooks listen --listen 127.0.0.1:0"},
	} {
		sh.with(given.variable+"=").start(strings.Fields(given.command)...).exits(exitFailed, given.variable+" is set but empty")
	}
	sh.with("ORDERFEED_URL=", "ORDERFEED_API_KEY=").run("orders", "digest", "--url", api.URL, "--api-key", api.Key)
}

func TestOnlyLoopbackCountsAsThisComputer(t *testing.T) {
	for address, want := range map[string]bool{
		"http://127.0.0.1:80": true, "http://[::1]:80": true, "http://localhost": true,
		"http://127.0.0.1.example": false, "http://localhost@shop.example": false, "": false,
	} {
		equal(t, address, isLoopback(address), want)
	}
}

func TestKeysAreCreatedListedAndRevoked(t *testing.T) {
	sh, api := connected(t)
	sh.write(devEnvFile, "ORDERFEED_MONGO_URI="+api.Config.MongoURI+"\n")
	sh.start("keys", "list").exits(exitFailed, "ORDERFEED_MONGO_URI is not set")

	operator := sh.with("ORDERFEED_MONGO_URI=" + api.Config.MongoURI)
	key := strings.TrimSuffix(operator.run("keys", "create", "--tenant", "acme", "--scope", "orders:read"), "\n")
	reader := sh.with("ORDERFEED_API_KEY=" + key)
	reader.run("orders", "digest")
	reader.start("seed", "--count", "1").exits(exitFailed, "FORBIDDEN")

	listed := operator.run("keys", "list", "--tenant", "acme")
	equal(t, "the list shows the key", strings.Contains(listed, key), false)
	operator.run("keys", "revoke", parseLines[struct{ ID string }](t, listed)[0].ID)
	teststack.Eventually(t, "the key is refused", func() bool {
		p := reader.start("orders", "digest")
		p.await()
		return strings.Contains(p.stderr.String(), string(contract.CodeUnauthenticated))
	})
}

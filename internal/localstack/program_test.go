package localstack_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/internal/localstack"
)

// newComputer gives the test an empty cache and a PATH that holds only the given shell scripts.
func newComputer(t *testing.T, scripts map[string]string) (home string) {
	home = t.TempDir()
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, home)
	}
	for program, script := range scripts {
		check(t, os.WriteFile(filepath.Join(home, program), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+script), 0o700))
	}
	return home
}

// installer notes its arguments and fills the prefix, which like conda it refuses if it exists.
const installer = `echo "$@" >> "$HOME/calls"; mkdir "$4" "$4/bin" && sleep 0.1 && touch "$4/bin/mongod"`

func TestARecentMongodOnThePathIsUsed(t *testing.T) {
	home := newComputer(t, map[string]string{"mongod": "echo db version v10.1.0"})
	if path, err := localstack.FindProgram(t.Context(), "mongod", nil); err != nil || path != filepath.Join(home, "mongod") {
		t.Errorf("found %s (%v)", path, err)
	}
}

func TestWithoutAnInstallerTheErrorSaysWhatToDo(t *testing.T) {
	newComputer(t, map[string]string{"mongod": "echo db version v7.0.14"})
	_, err := localstack.FindProgram(t.Context(), "mongod", nil)
	for _, want := range []string{"not version 8.0 or later", "micromamba", "mongodb.com"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
}

func TestRacingCallersInstallOnceAndOnlyFromCondaForge(t *testing.T) {
	home := newComputer(t, map[string]string{"conda": installer})
	var callers errgroup.Group
	for range 5 {
		callers.Go(func() error {
			path, err := localstack.FindProgram(t.Context(), "mongod", nil)
			if err == nil {
				_, err = os.Stat(path)
			}
			return err
		})
	}
	check(t, callers.Wait())
	calls, err := os.ReadFile(filepath.Join(home, "calls"))
	check(t, err)
	if strings.Count(string(calls), "\n") != 1 ||
		!strings.Contains(string(calls), "--override-channels --channel conda-forge mongodb=8.0") {
		t.Errorf("the installer was called with:\n%s", calls)
	}
}

func TestAnInterruptedInstallIsRedone(t *testing.T) {
	home := newComputer(t, map[string]string{"micromamba": installer + "; kill -s KILL $$", "mamba": installer})
	if _, err := localstack.FindProgram(t.Context(), "mongod", nil); err == nil {
		t.Fatal("half an install was accepted")
	}
	check(t, os.Remove(filepath.Join(home, "micromamba")))
	var progress strings.Builder
	_, err := localstack.FindProgram(t.Context(), "mongod", &progress)
	check(t, err)
	if !strings.Contains(progress.String(), "Installing mongodb=8.0") {
		t.Errorf("progress: %q", progress.String())
	}
}

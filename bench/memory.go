package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// runMeasured runs a command to its end, and tells its time and peak memory. Its notes are shown only if it fails.
func runMeasured(command *exec.Cmd) (took time.Duration, mib float64, err error) {
	var notes strings.Builder
	command.Stderr = &notes
	started := time.Now()
	if err := command.Start(); err != nil {
		return 0, 0, err
	}
	// The peak that Wait reports would include this process's own, from before the exec.
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				return 0, 0, fmt.Errorf("%s: %w: %s", filepath.Base(command.Path), err, notes.String())
			}
			return time.Since(started), mib, nil
		case <-time.After(10 * time.Millisecond):
			now, _ := peakMiB(command.Process) // The last look may come after the end.
			mib = max(mib, now)
		}
	}
}

var peakPattern = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB is the most resident memory that a running process has had.
func peakMiB(process *os.Process) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	match := peakPattern.FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("read the peak memory of a process on %s (this needs Linux): %w", runtime.GOOS, err)
	}
	kib, err := strconv.ParseFloat(string(match[1]), 64)
	return kib / 1024, err
}

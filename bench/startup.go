package main

import (
	"bufio"
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"syscall"
)

func init() {
	scenarios["startup"] = scenario{
		about: "orderfeed dev, until it prints its URL",
		run:   runStartUp,
	}
}

func runStartUp(ctx context.Context, r *rig) error {
	for _, what := range []string{"in a new folder", "again in that folder"} {
		dev := exec.CommandContext(ctx, r.binary, "dev", "--listen=127.0.0.1:0", "--dir="+filepath.Join(r.scratch, "dev"))
		output, err := dev.StdoutPipe()
		if err != nil {
			return err
		}
		took, err := timed(func() error {
			if err := dev.Start(); err != nil {
				return err
			}
			_, err := bufio.NewReader(output).ReadString('\n')
			return err
		})
		if err != nil {
			return err
		}
		if err := errors.Join(dev.Process.Signal(syscall.SIGTERM), dev.Wait()); err != nil {
			return err
		}
		reportFigure(what, "%s", short(took))
	}
	return nil
}

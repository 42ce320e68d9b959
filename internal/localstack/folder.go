package localstack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	stateFormat = 1
	// startTimeout leaves MongoDB time to replay its journal after a crash.
	startTimeout = 5 * time.Minute
	// handoverTimeout is how long a folder's previous server may take to exit.
	handoverTimeout = 30 * time.Second
	// maxLogBytes is the size beyond which a log is emptied at the next start.
	maxLogBytes = 16 << 20
)

// state is what a store remembers between runs.
type state struct {
	Format   int    `json:"format"`
	Port     int    `json:"port"`
	Password string `json:"password"`
	// SecondPassword is MongoDB's member key, the NATS subscriber's password or the S3 access key.
	SecondPassword string `json:"secondPassword"`
	// MemberPort is the port that MongoDB's replica set is known to name, or 0 while that is in doubt.
	MemberPort int `json:"memberPort,omitempty"`
}

// folder is the home of one store: its state, its log and its data.
type folder struct {
	store string
	dir   string
	state state
}

// launcher starts a store on its folder's port and returns once it is ready. On an error nothing is left running.
type launcher func(ctx context.Context, log *os.File) error

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) address() string { return loopbackAddress(f.state.Port) }

// LogPath names the file to which the store logs.
func (f *folder) LogPath() string { return f.path("log") }

// open starts the store for the first time in this process: on its last port if that is free, else on another.
func (f *folder) open(ctx context.Context, store, dir string, launch launcher) (err error) {
	f.store = store
	f.dir, err = filepath.Abs(dir)
	if err != nil {
		return err
	}
	return f.start(ctx, func(ctx context.Context, log *os.File) error {
		if err := f.load(); err != nil {
			return err
		}
		for {
			if !portIsFree(f.state.Port) {
				f.state.Port, err = freePort()
				if err != nil {
					return err
				}
			}
			if err := f.save(); err != nil {
				return err
			}
			// Another program may take the port before the store binds it.
			if err := launch(ctx, log); err == nil || ctx.Err() != nil || portIsFree(f.state.Port) {
				return err
			}
		}
	})
}

// start launches the store once the folder's last server has gone.
func (f *folder) start(ctx context.Context, launch launcher) error {
	waiting, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	log, err := claimLog(waiting, f.LogPath())
	if err != nil {
		return fmt.Errorf("start %s: %w", f.store, err)
	}
	defer log.Close()
	ctx, cancel = context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := launch(ctx, log); err != nil {
		return fmt.Errorf("start %s: %w (see %s)", f.store, err, f.LogPath())
	}
	return nil
}

func (f *folder) load() error {
	path := f.path("state.json")
	saved, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		f.state = state{Format: stateFormat, Password: rand.Text(), SecondPassword: rand.Text()}
		return nil
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(saved, &f.state); err != nil {
		return fmt.Errorf("%s is damaged; remove it to get new credentials for the same data: %w", path, err)
	}
	if f.state.Format != stateFormat {
		return fmt.Errorf("%s has format %d, and this release reads only format %d", path, f.state.Format, stateFormat)
	}
	return nil
}

func (f *folder) save() error {
	encoded, err := json.Marshal(f.state)
	if err != nil {
		return err
	}
	return WritePrivateFile(f.path("state.json"), encoded)
}

// claimLog opens a log and waits for its lock. A child that is given the file as its output shares the lock, which
// therefore holds until that child is gone, even if this process is killed first.
func claimLog(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	lock := func(context.Context) error { return syscall.Flock(int(log.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }
	if err := poll(ctx, lock); err != nil {
		log.Close()
		return nil, fmt.Errorf("wait for the process that is using %s: %w", filepath.Dir(path), err)
	}
	if info, err := log.Stat(); err == nil && info.Size() > maxLogBytes {
		_ = log.Truncate(0) // A long log is no reason not to start.
	}
	return log, nil
}

// WritePrivateFile replaces a file with one that only its owner can read. A crash leaves the old or the new content.
func WritePrivateFile(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

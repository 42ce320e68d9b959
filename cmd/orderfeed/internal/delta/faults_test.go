package delta

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/internal/testkit/teststack"
)

var errDead = errors.New("the storage is out of reach")

// mortal lets a number of steps pass and then fails every call, as if the process had been killed. A change takes two
// steps, so the end may come before it or after it.
type mortal struct {
	Storage
	steps atomic.Int64
}

func dyingAfter(storage Storage, steps int64) *mortal {
	m := &mortal{Storage: storage}
	m.steps.Store(steps)
	return m
}

func (m *mortal) change(do func() error) error {
	if m.steps.Add(-1) < 0 {
		return errDead
	}
	err := do()
	if m.steps.Add(-1) < 0 {
		return errDead
	}
	return err
}

func (m *mortal) Read(ctx context.Context, path string) ([]byte, error) {
	if m.steps.Load() < 0 {
		return nil, errDead
	}
	return m.Storage.Read(ctx, path)
}

func (m *mortal) Write(ctx context.Context, path string, data []byte) error {
	return m.change(func() error { return m.Storage.Write(ctx, path, data) })
}

func (m *mortal) Create(ctx context.Context, path string, data []byte) error {
	return m.change(func() error { return m.Storage.Create(ctx, path, data) })
}

func (m *mortal) Delete(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return m.change(func() error { return m.Storage.Delete(ctx, paths) })
}

func TestARunThatDiesAtAnyStepLeavesAWholeTable(t *testing.T) {
	l := inFolder(t)
	l.sync(Options{})
	for steps := int64(0); ; steps++ {
		before := l.Head().State
		l.Create()
		_, err := Sync(t.Context(), l.SDK, dyingAfter(l.storage, steps), Options{})
		if rows := l.rows(); rows != before && rows != l.Head().State {
			t.Fatalf("after %d steps the rows are %+v, which the server never had", steps, rows)
		}
		if err == nil {
			break
		}
		equal(t, "the run died", errors.Is(err, errDead), true)
		l.sync(Options{})
		l.wantCurrentAndTidy()
	}
}

// intercepted has other outcomes for Create.
type intercepted struct {
	Storage
	create func(ctx context.Context, path string, data []byte) error
}

func (i intercepted) Create(ctx context.Context, path string, data []byte) error {
	return i.create(ctx, path, data)
}

// beforeCommit calls a function before each commit, which it may fail.
func beforeCommit(storage Storage, call func() error) Storage {
	return intercepted{storage, func(ctx context.Context, path string, data []byte) error {
		if strings.HasPrefix(path, logFolder) {
			if err := call(); err != nil {
				return err
			}
		}
		return storage.Create(ctx, path, data)
	}}
}

func TestAFirstLoadThatDiedIsNotFetchedAgain(t *testing.T) {
	l := inFolder(t)
	l.Seed(100)
	_, err := Sync(t.Context(), l.SDK, beforeCommit(l.storage, func() error { return errDead }), Options{})
	equal(t, "the run died", errors.Is(err, errDead), true)
	l.write(l.dataFiles()[0], []byte("changed"))
	l.write(workFolder+dataPath(0, "cut")+partialSuffix, []byte("cut"))
	equal(t, "files fetched", l.sync(Options{}).FilesFetched, 1)
	l.wantCurrentAndTidy()
}

func TestWhatRunsLeftIsDeletedAfterADayThoughNoneCommits(t *testing.T) {
	l := inFolder(t)
	fail := func() Run {
		l.Create()
		run, err := Sync(t.Context(), l.SDK, beforeCommit(l.storage, func() error { return errDead }), keepADay)
		equal(t, "the run died", errors.Is(err, errDead), true)
		return run
	}
	fail()
	old := []string{l.dataFiles()[0], workFolder + l.table().workFiles[0].Name}
	equal(t, "deleted early", fail().FilesDeleted, 0)
	for _, path := range old {
		apptest.Must(t, os.Chtimes(filepath.Join(l.uri, path), time.Time{}, time.Now().Add(-abandonedAfter)))
	}
	equal(t, "deleted a day later", fail().FilesDeleted, 1)
	equal(t, "the claims of the two later runs", len(l.table().workFiles), 2)
	l.sync(keepADay)
	l.wantCurrentAndTidy()
}

func TestARunThatLosesItsVersionGivesWay(t *testing.T) {
	inBoth(t, func(t *testing.T, l lake) {
		l.Create()
		slow := l
		slow.storage = beforeCommit(l.storage, sync.OnceValue(func() error {
			l.Create()
			_, err := Sync(t.Context(), l.SDK, l.storage, Options{})
			return err
		}))
		run := slow.sync(Options{})
		equal(t, "the loser's commits", run.Commits, 0)
		equal(t, "the loser's view", run.State, l.Head().State)
		l.wantCurrentAndTidy()
	})
}

func TestRunsAtOnceEachEndWithTheirOwnWrite(t *testing.T) {
	inBoth(t, func(t *testing.T, l lake) {
		var runs errgroup.Group
		for range 3 {
			runs.Go(func() error {
				for range 2 {
					l.Create()
					wanted := l.Head().Sequence
					run, err := Sync(t.Context(), l.SDK, l.storage, Options{Verify: true})
					if err != nil {
						return err
					}
					if run.Sequence < wanted {
						t.Errorf("a run ended at sequence %d, before %d", run.Sequence, wanted)
					}
				}
				return nil
			})
		}
		apptest.Must(t, runs.Wait())
		l.sync(Options{})
		l.wantCurrentAndTidy()
	})
}

// afterWrite calls a function with each file that was written.
type afterWrite struct {
	Storage
	call func(data []byte)
}

func (a afterWrite) Write(ctx context.Context, path string, data []byte) error {
	defer a.call(data)
	return a.Storage.Write(ctx, path, data)
}

func TestARunStartsOverWhenItsExportIsGone(t *testing.T) {
	l := inFolder(t)
	l.Create()
	deleted := false
	watched := l
	watched.storage = afterWrite{l.storage, func(data []byte) {
		var claimed claim
		if !deleted && json.Unmarshal(data, &claimed) == nil && claimed.ExportID != "" {
			deleted = true
			apptest.Must(t, l.SDK.DeleteExport(t.Context(), claimed.ExportID))
		}
	}}
	watched.sync(Options{})
	equal(t, "an export was deleted", deleted, true)
	l.wantCurrentAndTidy()
}

func TestAServerThatIgnoresTheConditionIsRefused(t *testing.T) {
	l := inFolder(t)
	l.storage = intercepted{l.storage, l.storage.Write}
	l.refuses("ignores If-None-Match")
	equal(t, "the version", l.table().version, noVersion)
}

func TestAFollowerOutlastsAnOutageButNotARefusal(t *testing.T) {
	l := inFolder(t)
	storage := dyingAfter(l.storage, math.MaxInt64)
	var notes sync.Map
	said := func(start string) func() bool {
		return func() bool {
			_, ok := notes.Load(start)
			return ok
		}
	}
	ended := make(chan error, 1)
	go func() {
		_, err := Sync(t.Context(), l.SDK, storage, Options{Follow: true, Every: 20 * time.Millisecond, Progress: func(p Progress) {
			word, _, _ := strings.Cut(p.Note, " ")
			notes.Store(word, true)
		}})
		ended <- err
	}()
	teststack.Eventually(t, "the follower catches up", said("Caught"))
	storage.steps.Store(-1)
	teststack.Eventually(t, "the follower meets the outage", said("Trying"))
	notes.Clear()
	l.Create()
	storage.steps.Store(math.MaxInt64)
	teststack.Eventually(t, "the follower commits", said("Version"))
	equal(t, "the rows", l.rows(), l.Head().State)

	l.commit(action{Protocol: &protocol{MinReaderVersion: 3, MinWriterVersion: 7}})
	equal(t, "the follower is refused", errors.Is(<-ended, errUnfit), true)
}

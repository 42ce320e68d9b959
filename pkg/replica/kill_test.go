package replica_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orderfeed/orderfeed/app/apptest"
	"github.com/orderfeed/orderfeed/pkg/client"
	"github.com/orderfeed/orderfeed/pkg/contract"
	"github.com/orderfeed/orderfeed/pkg/replica"
	"github.com/orderfeed/orderfeed/pkg/replica/sqlite"
)

const (
	// followerVariable makes the test binary follow into the replica at that path.
	followerVariable = "REPLICA_TEST_PATH"
	// haltVariable names the step before which it prints a line and waits to be killed.
	haltVariable = "REPLICA_TEST_HALT"
)

// halting is a target that stands still at one step of Update.
type halting struct {
	replica.Target
	step string
}

func (h halting) reach(step string) {
	if step == h.step {
		fmt.Println(step)
		time.Sleep(time.Hour)
	}
}

func (h halting) Update(ctx context.Context, change func(replica.Tx) (replica.Checkpoint, error)) error {
	h.reach("rows")
	return h.Target.Update(ctx, func(tx replica.Tx) (replica.Checkpoint, error) {
		defer h.reach("checkpoint")
		return change(tx)
	})
}

// followUntilKilled prints each phase that it enters, unless it is to halt.
func followUntilKilled(path string) error {
	sdk, err := client.New(os.Getenv("ORDERFEED_URL"), os.Getenv("ORDERFEED_API_KEY"))
	if err != nil {
		return err
	}
	target, err := sqlite.Open(context.Background(), path)
	if err != nil {
		return err
	}
	step, phase := os.Getenv(haltVariable), replica.PhaseStarting
	options := replica.Options{Follow: true, Progress: func(p replica.Progress) {
		if step == "" && p.Phase != phase {
			phase = p.Phase
			fmt.Println(phase)
		}
	}}
	_, err = replica.Sync(context.Background(), sdk, halting{target, step}, options)
	return err
}

// killFollower starts a follower in a process, waits for its first line and then for the delay, and kills it.
func (m *mirror) killFollower(halt string, delay time.Duration) {
	m.t.Helper()
	self, err := os.Executable()
	apptest.Must(m.t, err)
	command := exec.CommandContext(m.t.Context(), self)
	command.Env = append(os.Environ(), followerVariable+"="+m.path, haltVariable+"="+halt,
		"ORDERFEED_URL="+m.URL, "ORDERFEED_API_KEY="+m.key)
	command.Stderr = m.t.Output()
	output, err := command.StdoutPipe()
	apptest.Must(m.t, err)
	apptest.Must(m.t, command.Start())
	_, _ = bufio.NewReader(output).ReadString('\n')
	time.Sleep(delay)
	_ = command.Process.Kill()
	if err := command.Wait(); command.ProcessState.Exited() {
		m.t.Fatalf("the follower ended by itself: %v", err)
	}
}

func (m *mirror) checkpoint() (at replica.Checkpoint) {
	m.t.Helper()
	var text []byte
	apptest.Must(m.t, m.reader.QueryRow("SELECT checkpoint FROM orderfeed_state").Scan(&text))
	apptest.Must(m.t, json.Unmarshal(text, &at))
	return at
}

func (m *mirror) wantRowsAtCheckpoint() {
	m.t.Helper()
	var held contract.State
	for key := range m.rows() {
		id, digits, _ := strings.Cut(key, ":")
		version, err := strconv.ParseInt(digits, 10, 64)
		apptest.Must(m.t, err)
		replica.Record{ID: id, Version: version}.AddTo(&held)
	}
	if at := m.checkpoint(); held != at.State {
		m.t.Fatalf("the rows sum up to %+v at the checkpoint %+v", held, at)
	}
}

func TestAKillBeforeTheCheckpointLosesAndDoublesNothing(t *testing.T) {
	m := start(t)
	m.Seed(3)
	m.sync(replica.Options{})
	for _, before := range []string{"rows", "checkpoint"} {
		m.note(m.Create().ID, before)
		m.killFollower(before, 0)
		m.wantRowsAtCheckpoint()
		wantCounts(t, m.sync(replica.Options{}), replica.Counts{New: 1, Updated: 1})
	}
	if killed := m.count("orderfeed_runs WHERE record ->> 'stopped' = 'unfinished'"); killed != 2 {
		t.Errorf("%d runs are recorded as unfinished", killed)
	}
}

func TestAFollowerKilledAtRandomUnderWritesEndsWithTheServersDigest(t *testing.T) {
	eachSnapshot(t, func(t *testing.T, m *mirror) {
		ids := m.Seed(2500)
		writing, stopWriting := context.WithCancel(t.Context())
		defer stopWriting()
		var writer errgroup.Group
		writer.Go(func() error { return churn(writing, m.SDK, ids) })
		random := rand.New(rand.NewPCG(7, 7))
		for kill := range 16 {
			m.killFollower("", time.Duration(random.Int64N(int64(kill%8+1)*int64(60*time.Millisecond))))
			m.wantRowsAtCheckpoint()
			if kill == 7 {
				m.resetFeed()
			}
		}
		stopWriting()
		apptest.Must(t, writer.Wait())
		if run := m.sync(replica.Options{Verify: true}); run.Repaired != 0 {
			t.Errorf("the last run is %+v", run)
		}
	})
}

// churn creates, changes and deletes orders until writing ends. It lets the last write finish.
func churn(writing context.Context, sdk *client.Client, ids []string) error {
	ctx, random := context.WithoutCancel(writing), rand.New(rand.NewPCG(1, 2))
	for round := 0; writing.Err() == nil; round++ {
		time.Sleep(5 * time.Millisecond)
		i := random.IntN(len(ids))
		order, err := sdk.PatchOrder(ctx, ids[i], client.OrderPatch{Note: client.Set(strconv.Itoa(round))})
		if err == nil && round%3 == 0 {
			err = sdk.DeleteOrder(ctx, order.ID)
			if err == nil {
				order, err = sdk.CreateOrder(ctx, contract.Order{Currency: order.Currency, Items: order.Items})
				ids[i] = order.ID
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

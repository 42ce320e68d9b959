package faults

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orderfeed/orderfeed/app/apptest"
)

const (
	meanGap = 500 * time.Millisecond
	// Most outages are brief. In a long run one in ten outlasts every lease.
	briefOutage = 2500 * time.Millisecond
	longOutage  = 10 * time.Second
	// outageRepeats is how often each kind of outage comes in one round of a long run.
	outageRepeats = 3
)

// class says which faults share a round.
type class int

const (
	// An outage breaks something for a while.
	outage class = iota
	// A silence never ends. It shares no round with outages, where the restart of a stuck process would hide the stall.
	silence
	// A loss destroys a store's data, and has a round to itself.
	loss
)

// fault is one kind of failure.
type fault struct {
	name  string
	class class
	// target, if set, is locked throughout, so that faults on one store do not overlap and it keeps a majority.
	target *sync.Mutex
	run    faultFunc
}

// faultFunc breaks something, calls wait, and repairs it. No other goroutine uses random.
type faultFunc func(ctx context.Context, random *rand.Rand, wait func()) error

// planRounds gives one fault of each kind or, with a count, that many. Silences and losses are rarer then, because
// recovery from them takes long.
func planRounds(kinds []fault, count int, random *rand.Rand) (rounds [][]fault) {
	byClass := map[class][]fault{}
	for _, kind := range kinds {
		byClass[kind.class] = append(byClass[kind.class], kind)
	}
	left := cmp.Or(count, len(kinds))
	add := func(round []fault) {
		round = slices.Clone(round)
		random.Shuffle(len(round), func(a, b int) { round[a], round[b] = round[b], round[a] })
		round = round[:min(len(round), left)]
		left -= len(round)
		if len(round) > 0 {
			rounds = append(rounds, round)
		}
	}
	losses := byClass[loss]
	if count == 0 {
		add(byClass[outage])
		add(byClass[silence])
		return slices.AppendSeq(rounds, slices.Chunk(losses, 1))
	}
	for i := 0; left > 0; i++ {
		add(slices.Repeat(byClass[outage], outageRepeats))
		if i%2 == 0 {
			add(byClass[silence])
		}
		if len(losses) > 0 {
			add([]fault{losses[i%len(losses)]})
		}
	}
	return rounds
}

// inject runs rounds of faults, and after each waits until every reader has caught up. The seed fixes the faults' order,
// gaps and lengths, but not what the processes are doing at the time.
func (l *load) inject(kinds []fault) {
	l.t.Helper()
	pattern, err := regexp.Compile(*kindPattern)
	apptest.Must(l.t, err)
	kinds = slices.DeleteFunc(kinds, func(kind fault) bool { return !pattern.MatchString(kind.name) })
	if len(kinds) == 0 {
		l.t.Fatalf("no fault matches -kinds=%s", pattern)
	}

	random, started := rand.New(rand.NewPCG(*seed, 0)), time.Now()
	counts, slowest := map[string]int{}, map[string]recovery{}
	total := 0
	for _, round := range planRounds(kinds, *faultCount, random) {
		if l.failed() {
			break
		}
		for _, f := range round {
			counts[f.name]++
		}
		total += len(round)
		l.runRound(round, random)
		name, recovered := roundName(round), l.awaitRecovery(recoveryBound)
		l.logf("recovery after %s: %s; %d faults so far", name, recovered, total)
		if recovered.took > slowest[name].took {
			slowest[name] = recovered
		}
	}

	var report strings.Builder
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&report, "%4d × %s\n", counts[name], name)
	}
	for _, name := range slices.Sorted(maps.Keys(slowest)) {
		fmt.Fprintf(&report, "slowest recovery after %s: %s\n", name, slowest[name])
	}
	l.t.Logf("%d faults took %.0f s\n%s", total, time.Since(started).Seconds(), report.String())
}

func roundName(round []fault) string {
	switch round[0].class {
	case outage:
		return "outages"
	case silence:
		return "silences"
	default:
		return round[0].name
	}
}

// runRound returns once every fault has ended.
func (l *load) runRound(round []fault, random *rand.Rand) {
	var running sync.WaitGroup
	for _, f := range round {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		length := time.Duration(random.Int64N(int64(briefOutage)))
		if random.IntN(10) == 0 && *faultCount > 0 {
			length = longOutage
		}
		run := func() {
			if f.target != nil {
				f.target.Lock()
				defer f.target.Unlock()
			}
			l.logf("fault: %s", f.name)
			if err := f.run(l.t.Context(), own, func() { time.Sleep(length) }); err != nil {
				l.t.Errorf("%s: %v", f.name, err)
			}
			l.logf("ended: %s", f.name)
		}
		if f.class == loss {
			run() // It may end the test, which only the test's own goroutine can do.
			continue
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * meanGap))))
		running.Go(run)
	}
	running.Wait()
}

package lanes

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

var defaults = Limits{Receiver: 32, Tenant: 2048, Replica: 8192}

func backlog(key Key, count int) (refs []Ref) {
	for i := range count {
		refs = append(refs, Ref{fmt.Sprint(key, "#", i), key})
	}
	return refs
}

// claimAll picks, wins every claim, and returns the jobs to run.
func claimAll(l *Lanes[Ref]) (run []Ref, hungry bool) {
	picked, hungry := l.Pick()
	jobs := map[string]Ref{}
	for _, ref := range picked {
		jobs[ref.ID] = ref
	}
	return l.Start(picked, jobs), hungry
}

// answer finishes the running jobs, and returns those that run next.
func answer(l *Lanes[Ref], running []Ref, pace Pace) (next []Ref) {
	for _, job := range running {
		if following, ok := l.Finish(job.Key, pace); ok {
			next = append(next, following)
		}
		l.Forget(job.ID)
	}
	started, _ := claimAll(l)
	return append(next, started...)
}

func TestEveryDeliveryRunsOnceAndWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{Receiver: rapid.IntRange(1, 6).Draw(t, "receiver"), Tenant: rapid.IntRange(2, 24).Draw(t, "tenant")}
		limits.Replica = limits.Tenant + rapid.IntRange(0, 24).Draw(t, "spare")
		l, left := New[Ref](limits), map[string]bool{}
		for i := range rapid.IntRange(1, 12).Draw(t, "receivers") {
			refs := backlog(KeyOf(fmt.Sprint(i%2), "", fmt.Sprintf("https://host%d.example/%d", i%3, i)), rapid.IntRange(1, 30).Draw(t, "backlog"))
			l.Offer(slices.Concat(refs, refs)...)
			for _, ref := range refs {
				left[ref.ID] = true
			}
		}
		for running, _ := claimAll(l); len(running) > 0; {
			open := map[Key]int{}
			for _, job := range running {
				open[job.Key]++
				open[job.Key.tenant()]++
				if open[job.Key] > limits.Receiver || open[job.Key.tenant()] > limits.Tenant || len(running) > limits.Replica {
					t.Fatalf("%v are open under %+v", open, limits)
				}
			}
			i := rapid.IntRange(0, len(running)-1).Draw(t, "job")
			job := running[i]
			if !left[job.ID] {
				t.Fatalf("%s ran twice", job.ID)
			}
			delete(left, job.ID)
			running = append(slices.Delete(running, i, i+1), answer(l, []Ref{job}, Pace(rapid.IntRange(0, 2).Draw(t, "pace")))...)
		}
		if claimed := l.Tidy(); len(left)+len(claimed)+len(l.lanes)+len(l.held)+len(l.known)+l.total > 0 {
			t.Fatalf("%d never ran; left behind: %+v", len(left), l)
		}
	})
}

func TestReceiversThatWereQuickAndThenHangLeaveRoomForAnother(t *testing.T) {
	l := New[Ref](defaults)
	for i := range 300 {
		l.Offer(backlog(KeyOf("shop", "", fmt.Sprint("https://hooks.example/", i)), 200)...)
		running, _ := claimAll(l)
		for range 5 {
			running = answer(l, running, Quick)
		}
	}
	healthy := backlog(KeyOf("shop", "", "https://hooks.example/healthy"), 1)
	l.Offer(healthy...)
	if run, _ := claimAll(l); !slices.Equal(run, healthy) {
		t.Errorf("ran %v", run)
	}
}

func TestAHostWithEndlessHangingPathsLeavesRoomForTheTenantsOtherHosts(t *testing.T) {
	l := New[Ref](defaults)
	for i := range 2 * defaults.Tenant {
		l.Offer(backlog(KeyOf("shop", "", fmt.Sprint("https://hooks.example/", i)), 1)...)
	}
	claimAll(l)
	healthy := backlog(KeyOf("shop", "", "https://hooks.example:8443/"), 1)
	l.Offer(healthy...)
	if run, _ := claimAll(l); !slices.Equal(run, healthy) {
		t.Errorf("ran %v", run)
	}
}

func TestAReceiverGetsMoreAsItAnswersAndFewerOnceItTimesOut(t *testing.T) {
	l := New[Ref](defaults)
	l.Offer(backlog(KeyOf("shop", "", "https://hooks.example"), 1000)...)
	running, _ := claimAll(l)
	open := []int{len(running)}
	for _, pace := range []Pace{Slow, Slow, Slow, Slow, Silent} {
		running = answer(l, running, pace)
		open = append(open, len(running))
	}
	if want := []int{4, 8, 16, 32, 32, 4}; !slices.Equal(open, want) {
		t.Errorf("got %v, want %v", open, want)
	}
}

func TestClaimsMadeAheadAreGivenUpWhenTheReceiverStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New[Ref](defaults)
		l.Offer(backlog(KeyOf("shop", "", "https://hooks.example"), 1000)...)
		running, _ := claimAll(l)
		for range 6 {
			running = answer(l, running, Quick)
		}
		ahead := len(l.Tidy())
		time.Sleep(shelfLife)
		l.Tidy()
		claimAll(l)
		if kept := len(l.Tidy()); ahead <= len(running) || kept != len(running) {
			t.Errorf("%d claims became %d, with %d running", ahead, kept, len(running))
		}
	})
}

func TestALongBacklogStaysInTheDatabaseUntilItsLaneRunsLow(t *testing.T) {
	l, key := New[Ref](defaults), KeyOf("shop", "", "https://hooks.example")
	refs := backlog(key, maxWaiting+1)
	l.Offer(refs...)
	if skip := l.BeginSearch(); !slices.Equal(skip, []Key{key}) || len(l.known) != maxWaiting {
		t.Fatalf("skipping %v with %d in memory", skip, len(l.known))
	}
	var running []Ref
	for hungry := false; !hungry; {
		for range running {
			for more := true; more; {
				_, more = l.Finish(key, Quick)
			}
		}
		if running, hungry = claimAll(l); len(running) == 0 {
			t.Fatal("the lane ran dry without asking for a search")
		}
	}
	if skip := l.BeginSearch(); len(skip) > 0 || !l.Found(refs[maxWaiting]) {
		t.Errorf("still skipping %v", skip)
	}
}

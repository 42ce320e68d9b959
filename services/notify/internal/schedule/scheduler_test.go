package schedule

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

var defaults = Limits{Receiver: 32, Tenant: 2048, Instance: 8192}

func backlog(key Key, count int) (refs []Ref) {
	for i := range count {
		refs = append(refs, Ref{fmt.Sprint(key, "#", i), key})
	}
	return refs
}

// claimAll picks, wins every claim, and returns the jobs to run.
func claimAll(s *Scheduler[Ref]) (run []Ref, needsSearch bool) {
	picked, needsSearch := s.Pick()
	jobs := map[string]Ref{}
	for _, ref := range picked {
		jobs[ref.ID] = ref
	}
	return s.Start(picked, jobs), needsSearch
}

// answer finishes the running jobs, and returns those that run next.
func answer(s *Scheduler[Ref], running []Ref, speed Speed) (next []Ref) {
	for _, job := range running {
		if following, ok := s.Finish(job.Key, speed); ok {
			next = append(next, following)
		}
		s.Forget(job.ID)
	}
	started, _ := claimAll(s)
	return append(next, started...)
}

func TestEveryDeliveryRunsOnceAndWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := Limits{Receiver: rapid.IntRange(1, 6).Draw(t, "receiver"), Tenant: rapid.IntRange(2, 24).Draw(t, "tenant")}
		limits.Instance = limits.Tenant + rapid.IntRange(0, 24).Draw(t, "spare")
		s, left := New[Ref](limits), map[string]bool{}
		for i := range rapid.IntRange(1, 12).Draw(t, "receivers") {
			refs := backlog(KeyOf(fmt.Sprint(i%2), "", fmt.Sprintf("https://host%d.example/%d", i%3, i)),
				rapid.IntRange(1, 30).Draw(t, "backlog"))
			s.Offer(slices.Concat(refs, refs)...)
			for _, ref := range refs {
				left[ref.ID] = true
			}
		}
		for running, _ := claimAll(s); len(running) > 0; {
			open := map[Key]int{}
			for _, job := range running {
				open[job.Key]++
				open[job.Key.tenant()]++
				if open[job.Key] > limits.Receiver || open[job.Key.tenant()] > limits.Tenant || len(running) > limits.Instance {
					t.Fatalf("%v are open under %+v", open, limits)
				}
			}
			i := rapid.IntRange(0, len(running)-1).Draw(t, "job")
			job := running[i]
			if !left[job.ID] {
				t.Fatalf("%s ran twice", job.ID)
			}
			delete(left, job.ID)
			running = append(slices.Delete(running, i, i+1),
				answer(s, []Ref{job}, Speed(rapid.IntRange(0, 2).Draw(t, "speed")))...)
		}
		if claimed := s.Prune(); len(left)+len(claimed)+len(s.queues)+len(s.held)+len(s.known)+s.total > 0 {
			t.Fatalf("%d never ran; left behind: %+v", len(left), s)
		}
	})
}

func TestReceiversThatWereQuickAndThenHangLeaveRoomForAnother(t *testing.T) {
	s := New[Ref](defaults)
	for i := range 300 {
		s.Offer(backlog(KeyOf("shop", "", fmt.Sprint("https://hooks.example/", i)), 200)...)
		running, _ := claimAll(s)
		for range 5 {
			running = answer(s, running, Quick)
		}
	}
	healthy := backlog(KeyOf("shop", "", "https://hooks.example/healthy"), 1)
	s.Offer(healthy...)
	if run, _ := claimAll(s); !slices.Equal(run, healthy) {
		t.Errorf("ran %v", run)
	}
}

func TestAHostWithEndlessHangingPathsLeavesRoomForTheTenantsOtherHosts(t *testing.T) {
	s := New[Ref](defaults)
	for i := range 2 * defaults.Tenant {
		s.Offer(backlog(KeyOf("shop", "", fmt.Sprint("https://hooks.example/", i)), 1)...)
	}
	claimAll(s)
	healthy := backlog(KeyOf("shop", "", "https://hooks.example:8443/"), 1)
	s.Offer(healthy...)
	if run, _ := claimAll(s); !slices.Equal(run, healthy) {
		t.Errorf("ran %v", run)
	}
}

func TestAReceiverGetsMoreAsItAnswersAndFewerOnceItTimesOut(t *testing.T) {
	s := New[Ref](defaults)
	s.Offer(backlog(KeyOf("shop", "", "https://hooks.example"), 1000)...)
	running, _ := claimAll(s)
	open := []int{len(running)}
	for _, speed := range []Speed{Slow, Slow, Slow, Slow, TimedOut} {
		running = answer(s, running, speed)
		open = append(open, len(running))
	}
	if want := []int{4, 8, 16, 32, 32, 4}; !slices.Equal(open, want) {
		t.Errorf("got %v, want %v", open, want)
	}
}

func TestClaimsMadeAheadAreGivenUpWhenTheReceiverStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New[Ref](defaults)
		s.Offer(backlog(KeyOf("shop", "", "https://hooks.example"), 1000)...)
		running, _ := claimAll(s)
		for range 6 {
			running = answer(s, running, Quick)
		}
		ahead := len(s.Prune())
		time.Sleep(maxReadyTime)
		s.Prune()
		claimAll(s)
		if kept := len(s.Prune()); ahead <= len(running) || kept != len(running) {
			t.Errorf("%d claims became %d, with %d running", ahead, kept, len(running))
		}
	})
}

func TestALongBacklogStaysInTheDatabaseUntilItsQueueRunsLow(t *testing.T) {
	s, key := New[Ref](defaults), KeyOf("shop", "", "https://hooks.example")
	refs := backlog(key, maxWaiting+1)
	s.Offer(refs...)
	if skip := s.BeginSearch(); !slices.Equal(skip, []Key{key}) || len(s.known) != maxWaiting {
		t.Fatalf("skipping %v with %d in memory", skip, len(s.known))
	}
	var running []Ref
	for needsSearch := false; !needsSearch; {
		for range running {
			for more := true; more; {
				_, more = s.Finish(key, Quick)
			}
		}
		running, needsSearch = claimAll(s)
		if len(running) == 0 {
			t.Fatal("the queue became empty without asking for a search")
		}
	}
	if skip := s.BeginSearch(); len(skip) > 0 || !s.Found(refs[maxWaiting]) {
		t.Errorf("still skipping %v", skip)
	}
}

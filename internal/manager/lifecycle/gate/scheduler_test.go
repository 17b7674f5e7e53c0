package gate

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

func TestABusySchedulerStartsADifferentCallAtOnce(t *testing.T) {
	slow, shared := []string{"slow"}, []string{"shared"}
	oneNamespace, manyNamespaces := func(int) string { return "busy" }, strconv.Itoa
	for name, tc := range map[string]struct {
		load        task
		namespaceOf func(int) string
		probe       task
	}{
		"to another extension":                        {task{extensions: slow}, manyNamespaces, task{extensions: shared}},
		"to an extension that the slow calls use too": {task{extensions: []string{"shared", "slow"}}, manyNamespaces, task{extensions: shared}},
		"from another namespace":                      {task{extensions: slow}, oneNamespace, task{extensions: slow, namespace: "other"}},
		"a poll from another namespace":               {task{extensions: slow}, oneNamespace, task{extensions: slow, namespace: "other", poll: true}},
		"a first call among polls":                    {task{extensions: slow, poll: true}, oneNamespace, task{extensions: slow, namespace: "busy"}},
		"a first call among polls of many namespaces": {task{extensions: slow, poll: true}, manyNamespaces, task{extensions: slow, namespace: "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, release, started := NewScheduler(DefaultExtensionConcurrency), make(chan struct{}), false
				defer time.Sleep(time.Hour) // let the waiting polls run
				defer close(release)
				for i := range 2000 {
					load := tc.load
					load.namespace, load.run = tc.namespaceOf(i), func() { <-release }
					s.submit(&load)
				}
				tc.probe.run = func() { started = true }
				s.submit(&tc.probe)
				synctest.Wait()
				NewWithT(t).Expect(started).To(BeTrue())
			})
		})
	}
}

func TestFirstCallsDoNotStopPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start, polled := NewScheduler(12), time.Now(), make(chan time.Time, 1)
		for range 100 {
			s.submit(&task{run: func() { time.Sleep(time.Second) }})
		}
		s.submit(&task{poll: true, run: func() { polled <- time.Now() }})
		NewWithT(t).Expect((<-polled).Sub(start)).To(Equal(time.Second))
		time.Sleep(time.Hour)
	})
}

func TestFastPollsAreLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewScheduler(DefaultExtensionConcurrency)
		var polls atomic.Int64
		for range 2000 {
			s.submit(&task{extensions: []string{"ext"}, poll: true, run: func() { polls.Add(1) }})
		}
		time.Sleep(time.Second - time.Millisecond)
		NewWithT(t).Expect(polls.Load()).To(BeEquivalentTo(1000))
		time.Sleep(time.Hour)
	})
}

func TestEveryCallRunsWithinTheLimit(t *testing.T) {
	for _, slots := range []int{1, 2, 10} {
		synctest.Test(t, func(t *testing.T) {
			g, s, random := NewWithT(t), NewScheduler(slots), rand.New(rand.NewPCG(1, 2))
			var (
				mu            sync.Mutex
				running, peak = map[string]int{}, 0
				calls         sync.WaitGroup
			)
			count := func(extensions []string, delta int) {
				mu.Lock()
				defer mu.Unlock()
				for _, name := range extensions {
					running[name] += delta
					peak = max(peak, running[name])
				}
			}
			for range 2000 {
				var extensions []string
				for _, name := range []string{"a", "b", "c", "d", "e"} {
					if random.IntN(2) == 0 {
						extensions = append(extensions, name)
					}
				}
				duration := time.Duration(random.IntN(1000)) * time.Millisecond
				calls.Add(1)
				s.submit(&task{namespace: strconv.Itoa(random.IntN(20)), extensions: extensions, poll: random.IntN(2) == 0, run: func() {
					defer calls.Done()
					count(extensions, 1)
					time.Sleep(duration)
					count(extensions, -1)
				}})
			}
			calls.Wait()
			time.Sleep(minPollTime)
			synctest.Wait()
			g.Expect(peak).To(Equal(slots))
			g.Expect(s.groups).To(BeEmpty())
			g.Expect(s.running).To(BeEmpty())
		})
	}
}

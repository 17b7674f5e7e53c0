package gate

import (
	"strings"
	"sync"
	"time"

	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
)

// DefaultExtensionConcurrency lets one namespace have about 33 calls in flight to an extension.
const DefaultExtensionConcurrency = 100

// minPollTime is the least time for which a poll keeps its slots. Thousands of objects that a fast handler blocks for 1 s
// would otherwise use all of the manager's CPU. With the default slots, one namespace gets 1,000 polls a second.
const minPollTime = 25 * time.Millisecond

// Scheduler decides when calls start. Gates that call the same extensions share one. It is safe for concurrent use.
//
// Each extension has a fixed number of slots, and a call takes one slot of every extension that it goes to.
// A call starts only if the free slots outnumber those that similar calls already have. That sum counts the calls to the
// same set of extensions, again those of them from the same namespace, and for a poll, again the other polls.
// So a slow extension, a busy namespace or many blocked objects each leave slots free for a call that is not like them.
type Scheduler struct {
	slots int

	mu sync.Mutex
	// running counts the calls in flight for each extension.
	running map[string]int
	groups  map[string]*group
}

// group holds the calls that go to one set of extensions.
type group struct {
	extensions                 []string
	running, runningPolls      int
	runningIn                  map[string]int
	waitingFirst, waitingPolls *throttle.FairQueue[*task]
}

// task is a call that waits for slots.
type task struct {
	namespace  string
	extensions []string
	// poll is true if the call repeats an earlier one, with nothing changed.
	poll bool
	run  func()
}

// NewScheduler returns a scheduler that has at most slots calls in flight to each extension.
func NewScheduler(slots int) *Scheduler {
	return &Scheduler{slots: slots, running: map[string]int{}, groups: map[string]*group{}}
}

// submit runs t on a new goroutine as soon as there are slots for it.
func (s *Scheduler) submit(t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.Join(t.extensions, ",")
	g := s.groups[key]
	if g == nil {
		namespaceOf := func(t *task) string { return t.namespace }
		g = &group{
			extensions: t.extensions, runningIn: map[string]int{},
			waitingFirst: throttle.NewFairQueue(namespaceOf), waitingPolls: throttle.NewFairQueue(namespaceOf),
		}
		s.groups[key] = g
	}
	if t.poll {
		g.waitingPolls.Push(t)
	} else {
		g.waitingFirst.Push(t)
	}
	s.startWaiting(g)
}

func (s *Scheduler) startWaiting(g *group) {
	for t := s.next(g); t != nil; t = s.next(g) {
		s.count(g, t, 1)
		go func() {
			defer s.finish(g, t)
			start := time.Now()
			if t.run(); t.poll {
				time.Sleep(minPollTime - time.Since(start))
			}
		}()
	}
}

// next returns a task that may start now, or nil. First calls go before polls, but never stop polling completely.
func (s *Scheduler) next(g *group) *task {
	free := s.slots
	for _, extension := range g.extensions {
		free = min(free, s.slots-s.running[extension])
	}
	pop := func(queue *throttle.FairQueue[*task], room int) *task {
		if room <= 0 {
			return nil
		}
		t, _ := queue.PopIf(func(namespace string) bool { return g.runningIn[namespace] < room })
		return t
	}
	room := free - g.running
	if g.runningPolls == 0 && g.running > 0 {
		if t := pop(g.waitingPolls, room); t != nil {
			return t
		}
	}
	if t := pop(g.waitingFirst, room); t != nil {
		return t
	}
	return pop(g.waitingPolls, room-g.runningPolls)
}

func (s *Scheduler) finish(g *group, t *task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count(g, t, -1)
	// The slots may be of use to any group. The random order of a map gives each the same chance.
	for key, other := range s.groups {
		if other.waitingFirst.Len()+other.waitingPolls.Len() > 0 {
			s.startWaiting(other)
		} else if other.running == 0 {
			delete(s.groups, key)
		}
	}
}

func (s *Scheduler) count(g *group, t *task, delta int) {
	add := func(counts map[string]int, key string) {
		if counts[key] += delta; counts[key] == 0 {
			delete(counts, key)
		}
	}
	for _, extension := range g.extensions {
		add(s.running, extension)
	}
	add(g.runningIn, t.namespace)
	if g.running += delta; t.poll {
		g.runningPolls += delta
	}
}

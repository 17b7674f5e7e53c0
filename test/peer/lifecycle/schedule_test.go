package lifecycle

import (
	"sync"
	"testing"
)

type scenario struct {
	name string
	run  func(t *testing.T, r *rig)
}

// exclusiveScenario stops a manager. It prepares its Clusters beside the other scenarios, and then calls awaitTurn,
// which returns when it has the rig to itself.
type exclusiveScenario struct {
	name string
	run  func(t *testing.T, r *rig, awaitTurn func())
}

// queue lets scenarios work in the order in which they joined, and only so many at once.
type queue struct {
	slots chan struct{}
	// last is closed once the scenario that joined last has a slot.
	last chan struct{}
}

func newQueue(limit int) *queue {
	return &queue{slots: make(chan struct{}, limit), last: closedChannel()}
}

// schedule runs scenarios as parallel subtests. None of them starts before the parent test's function has returned.
type schedule struct {
	t   *testing.T
	rig *rig
	// sharing counts the scenarios that need every manager to be running.
	sharing sync.WaitGroup
}

// join makes a subtest parallel and waits for its slot. The result gives the slot back.
func (s *schedule) join(t *testing.T, q *queue) (leave func()) {
	ahead, started := q.last, make(chan struct{})
	q.last = started
	s.sharing.Add(1)
	t.Parallel()

	<-ahead
	q.slots <- struct{}{}
	close(started)
	return func() {
		<-q.slots
		s.sharing.Done()
	}
}

// share runs the scenarios beside each other.
func (s *schedule) share(q *queue, scenarios []scenario) {
	for _, scenario := range scenarios {
		s.t.Run(scenario.name, func(t *testing.T) {
			t.Cleanup(s.join(t, q))
			scenario.run(t, s.rig)
		})
	}
}

// takeTurns gives the scenarios their turns in order, after all that share the rig have ended.
func (s *schedule) takeTurns(q *queue, scenarios []exclusiveScenario) {
	previous := closedChannel()
	for _, scenario := range scenarios {
		s.t.Run(scenario.name, func(t *testing.T) {
			ahead, ended := previous, make(chan struct{})
			previous = ended
			leave := s.join(t, q)
			awaitTurn := sync.OnceFunc(func() {
				leave()
				s.sharing.Wait()
				<-ahead
			})
			t.Cleanup(func() {
				awaitTurn() // in case the scenario failed while it prepared
				close(ended)
			})
			scenario.run(t, s.rig, awaitTurn)
		})
	}
}

func closedChannel() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}

package faults

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// history is what the test has done and seen. None of it comes from the manager's state, conditions or metrics.
type history struct {
	mu        sync.Mutex
	revisions []revision
	answers   []answer
	steps     []step
	outages   []outage
	faults    []fault
}

// revision is the ExtensionConfigs and the teams of namespaces after one edit, which took effect between sent and stored.
type revision struct {
	sent, stored time.Time
	configs      map[string]config
	teams        map[string]string
}

// config is an ExtensionConfig. An empty tier or team selects everything.
type config struct {
	// address is the path of its URL. Each new config and each change of URL has a new one.
	address    string
	server     int
	tier, team string
}

// operation is one occasion for a hook.
type operation struct{ cluster, hook, version string }

type outcome string

const (
	passed   outcome = "passed"
	held     outcome = "held"
	unusable outcome = "unusable"
)

// answer is what a handler said to a call.
type answer struct {
	operation
	address string
	at      time.Time
	outcome outcome
}

// step is something that needs a hook to have passed. It happened between due and seen.
type step struct {
	operation
	what, namespace, tier string
	due, seen             time.Time
}

// outage is a time in which a server accepted no connection.
type outage struct {
	server   int
	from, to time.Time
}

type fault struct {
	at   time.Time
	what string
}

func add[T any](h *history, list *[]T, item T) {
	h.mu.Lock()
	defer h.mu.Unlock()
	*list = append(*list, item)
}

func (h *history) addRevision(r revision) { add(h, &h.revisions, r) }
func (h *history) addAnswer(a answer)     { add(h, &h.answers, a) }
func (h *history) addStep(s step)         { add(h, &h.steps, s) }
func (h *history) addOutage(o outage)     { add(h, &h.outages, o) }

func (h *history) addFault(format string, args ...any) {
	add(h, &h.faults, fault{time.Now(), fmt.Sprintf(format, args...)})
}

// count returns how often the handler at an address has answered an operation with one of the outcomes.
func (h *history) count(address string, op operation, outcomes ...outcome) (count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, a := range h.answers {
		if a.operation == op && a.address == address && slices.Contains(outcomes, a.outcome) {
			count++
		}
	}
	return count
}

// timeline describes what happened around a step.
func (h *history) timeline(s step) []string {
	var lines []string
	note := func(at time.Time, what string) {
		if at.After(s.due.Add(-10*time.Second)) && !at.After(s.seen) {
			lines = append(lines, at.Format("\t15:04:05.000 ")+what)
		}
	}
	note(s.due, "due")
	note(s.seen, s.what)
	for _, r := range h.revisions {
		note(r.stored, fmt.Sprintf("stored %v, teams %v", r.configs, r.teams))
	}
	for _, f := range h.faults {
		note(f.at, f.what)
	}
	for _, a := range h.answers {
		if a.cluster == s.cluster {
			note(a.at, fmt.Sprintf("%s %s %s: %s", a.address, a.hook, a.version, a.outcome))
		}
	}
	slices.Sort(lines)
	return lines
}

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// outageMargin covers a connection that the manager has not noticed to be closed yet.
const outageMargin = time.Second

// check returns the steps that skipped a gate, and how many passes all steps required.
func (h *history) check() (violations []string, required int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.steps {
		answers := slices.DeleteFunc(slices.Clone(h.answers), func(a answer) bool { return a.operation != s.operation || a.at.After(s.seen) })
		for _, c := range h.selecting(s, answers) {
			if required++; !h.allows(c, s, answers) {
				violations = append(violations, fmt.Sprintf("%s/%s: %s, but %s had not passed %s %s\n%s",
					s.namespace, s.cluster, s.what, c.address, s.hook, s.version, strings.Join(h.timeline(s), "\n")))
			}
		}
	}
	return violations, required
}

// selecting returns the configs that had to be asked before a step.
//
// The manager must look at the stored configs after the step is due and after the last handler has passed. The test does
// not know the exact moment. So a config counts if it selected the Cluster all the time from then until the step was seen.
func (h *history) selecting(s step, answers []answer) []config {
	from := s.due
	for _, a := range answers {
		if a.outcome == passed && a.at.After(from) {
			from = a.at
		}
	}
	first := len(h.revisions) - 1
	for first > 0 && h.revisions[first].stored.After(from) {
		first--
	}
	configs := maps.Clone(h.revisions[first].configs)
	for _, r := range h.revisions[first:] {
		if r.sent.After(s.seen) {
			break
		}
		maps.DeleteFunc(configs, func(name string, original config) bool {
			c := r.configs[name]
			return c.address != original.address || !slices.Contains(offers[c.server].hooks, s.hook) ||
				c.tier != "" && c.tier != s.tier || c.team != "" && c.team != r.teams[s.namespace]
		})
	}
	return slices.Collect(maps.Values(configs))
}

// allows reports whether a config's handler let a step happen. Under Ignore, a fault of its own call does too,
// unless the handler blocked again afterwards.
func (h *history) allows(c config, s step, answers []answer) bool {
	ignore := offers[c.server].ignore
	blocksAfter := func(fault answer) bool {
		return slices.ContainsFunc(answers, func(a answer) bool { return a.address == c.address && a.outcome == held && a.at.After(fault.at) })
	}
	answered := slices.ContainsFunc(answers, func(a answer) bool {
		return a.address == c.address && (a.outcome == passed || ignore && a.outcome == unusable && !blocksAfter(a))
	})
	return answered || ignore && slices.ContainsFunc(h.outages, func(o outage) bool {
		return o.server == c.server && o.from.Before(s.seen) && o.to.Add(outageMargin).After(s.due)
	})
}

func TestOracle(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	op := operation{cluster: "c", hook: beforeDelete}
	strict, lenient := config{address: "ext", server: 1}, config{address: "ext", server: 2}
	stored := func(second int, c config) revision {
		return revision{sent: at(second), stored: at(second), configs: map[string]config{"ext": c}}
	}
	says := func(second int, address string, o outcome) []answer { return []answer{{op, address, at(second), o}} }
	empty := revision{}

	for name, tc := range map[string]struct {
		history *history
		skipped bool
	}{
		"not asked":                      {&history{revisions: []revision{stored(1, strict)}}, true},
		"passed":                         {&history{revisions: []revision{stored(1, strict)}, answers: says(15, "ext", passed)}, false},
		"passed too late":                {&history{revisions: []revision{stored(1, strict)}, answers: says(21, "ext", passed)}, true},
		"passed at an earlier address":   {&history{revisions: []revision{stored(1, strict)}, answers: says(15, "old", passed)}, true},
		"failed":                         {&history{revisions: []revision{stored(1, strict)}, answers: says(15, "ext", unusable)}, true},
		"failed under Ignore":            {&history{revisions: []revision{stored(1, lenient)}, answers: says(15, "ext", unusable)}, false},
		"blocked under Ignore":           {&history{revisions: []revision{stored(1, lenient)}, answers: says(15, "ext", held)}, true},
		"failed, then blocked":           {&history{revisions: []revision{stored(1, lenient)}, answers: append(says(14, "ext", unusable), says(15, "ext", held)...)}, true},
		"down under Ignore":              {&history{revisions: []revision{stored(1, lenient)}, outages: []outage{{2, at(5), at(15)}}}, false},
		"down earlier under Ignore":      {&history{revisions: []revision{stored(1, lenient)}, outages: []outage{{2, at(2), at(5)}}}, true},
		"selects another tier":           {&history{revisions: []revision{stored(1, config{address: "ext", tier: "other"})}}, false},
		"deleted before the step":        {&history{revisions: []revision{stored(1, strict), {sent: at(15), stored: at(15)}}}, false},
		"added while another held":       {&history{revisions: []revision{empty, stored(12, strict)}, answers: says(15, "other", passed)}, true},
		"added after the last call ends": {&history{revisions: []revision{empty, stored(17, strict)}, answers: says(15, "other", passed)}, false},
	} {
		tc.history.addStep(step{operation: op, due: at(10), seen: at(20)})
		violations, _ := tc.history.check()
		if tc.skipped {
			NewWithT(t).Expect(violations).To(HaveLen(1), name)
		} else {
			NewWithT(t).Expect(violations).To(BeEmpty(), name)
		}
	}
}

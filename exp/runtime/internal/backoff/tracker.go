// Package backoff decides when calls to a failing extension are refused. It never sleeps and never retries.
package backoff

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
)

// maxObjects bounds the failing objects remembered for one handler. Forgetting one costs a few extra calls.
const maxObjects = 1024

// Policy says when calls stop and for how long.
type Policy struct {
	Threshold    int
	Initial, Max time.Duration
}

// Outcome is how a call ended.
type Outcome int

const (
	// Answered covers any usable answer, Failure included.
	Answered Outcome = iota
	// EndpointFault would have happened to any handler of the extension.
	EndpointFault
	// ConnectFault is an EndpointFault in which no connection was made.
	ConnectFault
	// StatusFault is an EndpointFault that an HTTP status code reports. A proxy may send it for some objects only.
	StatusFault
	// HandlerFault may be the handler's fault, or that of one object.
	HandlerFault
	// Abandoned says nothing about the extension: the caller gave up.
	Abandoned
)

// Tracker holds the faults of one extension. It is safe for concurrent use.
type Tracker struct {
	policy Policy

	mu sync.Mutex
	// endpoint and newcomers are for the whole extension what whole and newcomers in handlerFaults are for one handler.
	endpoint, newcomers *circuit
	handlers            map[string]*handlerFaults

	// disconnected is true if the last call could not connect.
	disconnected bool
	// lastFaults has a lastFault for each callKey whose last call failed.
	lastFaults *lru.Cache
	// limiters limit the calls of each handler that AdmitIgnorable permits during backoff.
	limiters map[string]*rate.Limiter
}

type handlerFaults struct {
	// whole applies to objects that have failed. newcomers applies to the others, and counts only an object's
	// first fault. With a single circuit, a few bad objects could take every probe and keep the rest from being called.
	whole, newcomers *circuit
	// streak lists the different objects that failed since the last answer, up to the threshold.
	streak  []string
	objects *lru.Cache
}

func (h *handlerFaults) object(key string) *circuit {
	if c, ok := h.objects.Get(key); ok {
		return c.(*circuit)
	}
	return nil
}

// NewTracker returns a tracker with no faults.
func NewTracker(policy Policy) *Tracker {
	return &Tracker{policy: policy, handlers: map[string]*handlerFaults{}, lastFaults: lru.New(maxObjects), limiters: map[string]*rate.Limiter{}}
}

// Permit allows one call, whose end must be reported with Done.
type Permit struct {
	handler, object string
	request         []byte
	probes          []*circuit
}

// Refusal says when to come back, and the fault that led to it.
type Refusal struct {
	Wait  time.Duration
	Cause error
}

// Admit asks whether a handler may be called for an object now.
func (t *Tracker) Admit(now time.Time, handler, object string) (Permit, *Refusal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	scopes := [3]*circuit{t.endpoint}
	if t.endpoint != nil && !t.endpoint.probing && t.isNewcomer(handler, object) {
		scopes[0] = t.newcomers
	}
	if h := t.handlers[handler]; h != nil {
		if scopes[1], scopes[2] = h.whole, h.object(object); scopes[2] == nil {
			scopes[1] = h.newcomers
		}
	}
	var refusal *Refusal
	for _, c := range scopes {
		if wait := c.wait(now); wait > 0 && (refusal == nil || wait > refusal.Wait) {
			refusal = &Refusal{Wait: wait, Cause: c.cause}
		}
	}
	if refusal != nil {
		return Permit{}, refusal
	}
	permit := Permit{handler: handler, object: object}
	for _, c := range scopes {
		if c != nil && c.delays != nil {
			c.probing = true
			permit.probes = append(permit.probes, c)
		}
	}
	return permit, nil
}

// isNewcomer reports whether the handler's last call for the object, if there was one, did not fail.
func (t *Tracker) isNewcomer(handler, object string) bool {
	_, failed := t.lastFaults.Get(callKey{handler, object})
	return object != "" && !failed
}

// Done records how a permitted call ended.
func (t *Tracker) Done(now time.Time, permit Permit, outcome Outcome, cause error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range permit.probes {
		c.probing = false
	}
	firstFault := outcome == StatusFault && t.isNewcomer(permit.handler, permit.object)
	t.rememberOutcome(now, permit, outcome, cause)
	count := func(c *circuit) *circuit {
		if c == nil {
			c = &circuit{}
		}
		c.fault(t.policy, now, cause, slices.Contains(permit.probes, c))
		return c
	}

	h := t.handlers[permit.handler]
	switch outcome {
	case Abandoned:
	case EndpointFault, ConnectFault, StatusFault:
		if t.endpoint = count(t.endpoint); firstFault || outcome != StatusFault {
			t.newcomers = count(t.newcomers)
		}
	case Answered:
		t.endpoint, t.newcomers = nil, nil
		if h != nil {
			h.whole, h.newcomers, h.streak = nil, nil, nil
			if h.objects.Remove(permit.object); h.objects.Len() == 0 {
				delete(t.handlers, permit.handler)
			}
		}
	case HandlerFault:
		t.endpoint, t.newcomers = nil, nil
		if h == nil {
			h = &handlerFaults{objects: lru.New(maxObjects)}
			t.handlers[permit.handler] = h
		}
		own := h.object(permit.object)
		if own == nil {
			h.newcomers = count(h.newcomers)
		}
		h.objects.Add(permit.object, count(own))
		// One bad object must not stop the calls for the others, so each counts once.
		if len(h.streak) >= t.policy.Threshold {
			h.whole = count(h.whole)
		} else if !slices.Contains(h.streak, permit.object) {
			h.streak = append(h.streak, permit.object)
			h.whole = count(h.whole)
		}
	}
}

// Retain forgets the faults of handlers that no longer exist.
func (t *Tracker) Retain(exists func(handler string) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.handlers, func(name string, _ *handlerFaults) bool { return !exists(name) })
	maps.DeleteFunc(t.limiters, func(name string, _ *rate.Limiter) bool { return !exists(name) })
}

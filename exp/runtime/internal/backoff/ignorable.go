package backoff

import (
	"hash/maphash"
	"time"

	"golang.org/x/time/rate"
)

const (
	// currentFault is how long a failed call stands for a new one with the same object and request.
	currentFault = time.Second
	// ignorableCallsPerSecond limits the calls that a handler gets during backoff. At this rate,
	// a thousand objects get past a failing handler in under two minutes.
	ignorableCallsPerSecond = 10
)

type callKey struct{ handler, object string }

type lastFault struct {
	at    time.Time
	cause error
	// request is the hash of what was sent. Another request about the object may be another gate, such as its next upgrade.
	request uint64
}

var seed = maphash.MakeSeed()

// AdmitIgnorable is Admit for a handler that is skipped when its call fails. Old faults and the faults of other objects
// are no reason to skip it, so calls go on during backoff at a limited rate.
//
// A refusal with no Wait means that this request for this object has just failed, and the handler may be skipped.
// After any other refusal the caller must try again. An empty object is never taken for an earlier one.
// The request must not change until Done has returned.
func (t *Tracker) AdmitIgnorable(now time.Time, handler, object string, request []byte) (Permit, *Refusal) {
	permit, refusal := t.Admit(now, handler, object)
	if refusal == nil {
		permit.request = request
		return permit, nil
	}
	hash := maphash.Bytes(seed, request)
	t.mu.Lock()
	defer t.mu.Unlock()
	permit = Permit{handler: handler, object: object, request: request}
	if t.disconnected {
		// A connection that fails puts no load on the extension, and shows whether it can be reached now.
		return permit, nil
	}
	if found, ok := t.lastFaults.Get(callKey{handler, object}); ok {
		if last := found.(lastFault); last.request == hash && now.Sub(last.at) < currentFault {
			return Permit{}, &Refusal{Cause: last.cause}
		}
	}
	if t.limiters[handler] == nil {
		t.limiters[handler] = rate.NewLimiter(ignorableCallsPerSecond, ignorableCallsPerSecond)
	}
	if t.limiters[handler].AllowN(now, 1) {
		return permit, nil
	}
	return Permit{}, &Refusal{Wait: probeWait, Cause: refusal.Cause}
}

// rememberOutcome records what AdmitIgnorable needs to know. The caller holds the lock.
func (t *Tracker) rememberOutcome(now time.Time, permit Permit, outcome Outcome, cause error) {
	if outcome == Abandoned {
		return
	}
	t.disconnected = outcome == ConnectFault
	switch {
	case outcome != Answered && permit.object != "":
		t.lastFaults.Add(callKey{permit.handler, permit.object}, lastFault{at: now, cause: cause, request: maphash.Bytes(seed, permit.request)})
	case t.lastFaults.Len() > 0:
		t.lastFaults.Remove(callKey{permit.handler, permit.object})
	}
}

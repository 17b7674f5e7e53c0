package backoff

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestBadObjectsCannotTakeEveryProbe(t *testing.T) {
	tracker, now := NewTracker(Policy{Threshold: 3, Initial: time.Second, Max: time.Minute}), time.Now()
	call := func(object string, outcome Outcome) bool {
		permit, refusal := tracker.Admit(now, "gate", object)
		if refusal == nil {
			tracker.Done(now, permit, outcome, errors.New("HTTP 500"))
		}
		return refusal == nil
	}
	for round := range 20 {
		for _, bad := range []string{"a", "b", "c"} {
			call(bad, HandlerFault)
		}
		NewWithT(t).Expect(call("healthy", Answered)).To(Equal(round > 0), "round %d", round)
		now = now.Add(time.Minute)
	}
}

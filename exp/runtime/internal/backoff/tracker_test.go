package backoff

import (
	"errors"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var errFault = errors.New("fault")

type timeline struct {
	*WithT
	*Tracker
	now time.Time
}

func newTimeline(t *testing.T) *timeline {
	return &timeline{WithT: NewWithT(t), Tracker: NewTracker(Policy{Threshold: 3, Initial: time.Second, Max: time.Minute})}
}

func (l *timeline) admit(object string) Permit {
	permit, refusal := l.Admit(l.now, "h", object)
	l.Expect(refusal).To(BeNil(), object)
	return permit
}

func (l *timeline) call(outcome Outcome, objects ...string) {
	for _, object := range objects {
		l.Done(l.now, l.admit(object), outcome, errFault)
	}
}

func (l *timeline) refusal(object string) *Refusal {
	_, refusal := l.Admit(l.now, "h", object)
	l.Expect(refusal).NotTo(BeNil(), object)
	return refusal
}

func TestOnlyFaultsInARowCount(t *testing.T) {
	for _, fault := range []Outcome{EndpointFault, HandlerFault} {
		l := newTimeline(t)
		l.call(fault, "a", "a")
		l.call(Answered, "a")
		l.Expect(l.handlers).To(BeEmpty())
		l.call(fault, "a", "a")
		l.call(Abandoned, "a", "a", "a")
		l.call(fault, "a")
		l.Expect(l.refusal("a").Cause).To(MatchError(errFault))
	}
}

func TestTheWholeHandlerStopsOnlyForThreeObjectsInARow(t *testing.T) {
	l := newTimeline(t)
	l.call(HandlerFault, "a", "b", "a", "b", "a", "b")
	l.call(Answered, "good")
	l.call(HandlerFault, "c", "d", "e")
	l.now = l.now.Add(l.refusal("good").Wait)

	l.call(Answered, "good", "c", "d")
}

func TestAnAnswerForOneObjectLeavesAnotherInBackoff(t *testing.T) {
	l := newTimeline(t)
	l.call(HandlerFault, "bad", "bad", "bad")
	l.call(Answered, "good")
	l.refusal("bad")
}

func TestCallsUnderWayDoNotLengthenTheWait(t *testing.T) {
	l := newTimeline(t)
	var permits []Permit
	for range 32 {
		permits = append(permits, l.admit("a"))
	}
	for _, permit := range permits {
		l.Done(l.now, permit, EndpointFault, errFault)
	}
	l.Expect(l.refusal("a").Wait).To(BeNumerically("<", 1300*time.Millisecond))
}

func TestAnAbandonedProbeMakesWayForAnother(t *testing.T) {
	l := newTimeline(t)
	l.call(EndpointFault, "a", "a", "a")
	l.now = l.now.Add(time.Hour)
	probe := l.admit("a")
	l.refusal("b")

	l.Done(l.now, probe, Abandoned, nil)

	l.call(Answered, "b", "a")
}

func TestFaultsAreBoundedAndGoWithTheirHandler(t *testing.T) {
	l := newTimeline(t)
	for i := range 2 * maxObjects {
		l.call(HandlerFault, strconv.Itoa(i))
		l.call(Answered, "good")
	}
	l.Expect(l.handlers["h"].objects.Len()).To(Equal(maxObjects))

	l.Retain(func(string) bool { return true })
	l.Expect(l.handlers).To(HaveLen(1))
	l.Retain(func(string) bool { return false })
	l.Expect(l.handlers).To(BeEmpty())
}

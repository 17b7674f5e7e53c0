package kubeevents

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// sink takes a second for each Event, and fails until upAt. test/e2e checks that a real API server accepts the Events.
type sink struct {
	client.Client
	upAt time.Time

	mu      sync.Mutex
	reasons map[string]int
}

func (*sink) Scheme() *runtime.Scheme { return scheme.Scheme }

func (s *sink) Create(_ context.Context, event client.Object, _ ...client.CreateOption) error {
	if time.Sleep(time.Second); time.Now().Before(s.upAt) {
		return errors.New("connection refused")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reasons[event.(*eventsv1.Event).Reason]++
	return nil
}

func (s *sink) after(duration time.Duration, reason string) int {
	time.Sleep(duration)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reasons[reason]
}

func withSender(t *testing.T, downtime time.Duration, test func(Gomega, *Sender, *sink)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		api := &sink{upAt: time.Now().Add(downtime), reasons: map[string]int{}}
		sender := NewSender(api, "test")
		go func() { _ = sender.Start(t.Context()) }()
		test(NewWithT(t), sender, api)
	})
}

func object(namespace string, i int) client.Object {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: strconv.Itoa(i), UID: types.UID(namespace + strconv.Itoa(i))}}
}

func TestAnExtensionCannotUseUpAnObjectsEvents(t *testing.T) {
	withSender(t, 0, func(g Gomega, sender *Sender, api *sink) {
		for range 1000 {
			sender.Record(object("a", 1), Event{Reason: "Quote", QuotesExtension: true})
		}
		for range 1000 {
			sender.Record(object("a", 1), Event{Reason: "Own"})
		}
		g.Expect(api.after(time.Hour, "Quote")).To(Equal(quoteBurst))
		g.Expect(api.after(0, "Own")).To(Equal(eventBurst))
	})
}

func TestABusyNamespaceIsLimitedAndDelaysNoOther(t *testing.T) {
	withSender(t, 0, func(g Gomega, sender *Sender, api *sink) {
		for i := range maxPending + 100 {
			sender.Record(object("busy", i), Event{Reason: "Busy"})
		}
		sender.Record(object("quiet", 1), Event{Reason: "Quiet"})
		g.Expect(api.after(3*time.Second, "Quiet")).To(Equal(1))
		g.Expect(api.after(time.Hour, "Busy")).To(Equal(maxPending))

		sender.Record(object("busy", 1), Event{Reason: "Later"})
		g.Expect(api.after(2*time.Second, "Later")).To(Equal(1))
	})
}

func TestAnEventSurvivesARestartOfTheAPIServer(t *testing.T) {
	withSender(t, 30*time.Second, func(g Gomega, sender *Sender, api *sink) {
		sender.Record(object("a", 1), Event{Reason: "Kept"})
		g.Expect(api.after(time.Hour, "Kept")).To(Equal(1))
	})
}

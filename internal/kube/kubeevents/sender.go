package kubeevents

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

const (
	senders = 8
	// maxPending bounds the unsent Events of one namespace, to about 8 MiB.
	maxPending = 4096
	// maxRetries covers a restart of the API server: about a minute.
	maxRetries  = 8
	firstRetry  = 250 * time.Millisecond
	sendTimeout = 30 * time.Second
	// maxInstanceBytes is the API server's limit for reportingInstance.
	maxInstanceBytes = 128

	// eventBurst is enough for every step of an object's life in quick succession.
	eventBurst    = 32
	eventInterval = 10 * time.Second
	// An extension can change its text at every call, so Events that quote it have a slower limit of their own.
	quoteBurst    = 20
	quoteInterval = time.Minute
)

// Sender records Events with a fixed number of goroutines, where client-go's recorder starts one for each Event.
// It drops the Events of an object that has too many, and lets namespaces take turns.
type Sender struct {
	client               client.Client
	controller, instance string
	events, quotes       *throttle.Buckets[types.UID]
	queue                workqueue.TypedRateLimitingInterface[*eventsv1.Event]

	mu      sync.Mutex
	pending map[string]int
}

// NewSender returns a Sender that reports as controller. It sends nothing before Start.
func NewSender(c client.Client, controller string) *Sender {
	host, _ := os.Hostname() // the instance is still valid without it
	instance := controller + "-" + host
	return &Sender{
		client:     c,
		controller: controller,
		instance:   instance[:min(len(instance), maxInstanceBytes)],
		events:     throttle.NewBuckets[types.UID](eventInterval, eventBurst),
		quotes:     throttle.NewBuckets[types.UID](quoteInterval, quoteBurst),
		queue: throttle.NewWorkQueue("", workqueue.NewTypedItemExponentialFailureRateLimiter[*eventsv1.Event](firstRetry, time.Minute),
			(*eventsv1.Event).GetNamespace),
		pending: map[string]int{},
	}
}

// Record sends event in the background, unless the object or its namespace is over its limit.
func (s *Sender) Record(regarding client.Object, event Event) {
	now, buckets := time.Now(), s.events
	if event.QuotesExtension {
		buckets = s.quotes
	}
	if buckets.Take(now, regarding.GetUID()) > 0 {
		return
	}
	ref, err := reference.GetReference(s.client.Scheme(), regarding)
	if err != nil {
		log.Log.Error(err, "Cannot record an Event", "object", client.ObjectKeyFromObject(regarding), "reason", event.Reason)
		return
	}
	namespace := cmp.Or(ref.Namespace, corev1.NamespaceDefault)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[namespace] >= maxPending {
		return
	}
	s.pending[namespace]++
	s.queue.Add(&eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: namespace, Name: recordutil.GenerateEventName(ref.Name, time.Now().UnixNano())},
		EventTime:           metav1.NewMicroTime(now),
		ReportingController: s.controller,
		ReportingInstance:   s.instance,
		Regarding:           *ref,
		Type:                event.eventType(),
		Action:              event.Action,
		Reason:              event.Reason,
		Note:                safetext.Cut(event.Note, maxNoteBytes),
	})
}

// NeedLeaderElection returns false, because webhooks record Events on every replica.
func (*Sender) NeedLeaderElection() bool { return false }

// Start sends Events until ctx ends.
func (s *Sender) Start(ctx context.Context) error {
	var workers sync.WaitGroup
	for range senders {
		workers.Go(func() {
			for event, stopped := s.queue.Get(); !stopped && ctx.Err() == nil; event, stopped = s.queue.Get() {
				s.send(ctx, event)
			}
		})
	}
	<-ctx.Done()
	s.queue.ShutDown()
	workers.Wait()
	return nil
}

func (s *Sender) send(ctx context.Context, event *eventsv1.Event) {
	defer s.queue.Done(event)
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch err := client.IgnoreAlreadyExists(s.client.Create(ctx, event)); {
	case err == nil, errors.Is(err, context.Canceled), apierrors.IsNotFound(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err) && s.queue.NumRequeues(event) < maxRetries:
		s.queue.AddRateLimited(event)
		return
	default:
		log.FromContext(ctx).Error(err, "Cannot record an Event", "namespace", event.Namespace, "name", event.Regarding.Name, "reason", event.Reason)
	}
	s.queue.Forget(event)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[event.Namespace]--; s.pending[event.Namespace] == 0 {
		delete(s.pending, event.Namespace)
	}
}

package gate

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kube/extensionconfig"
)

var (
	testHook = runtimecatalog.GroupVersionHook{Group: "test.example.com", Version: "v1", Hook: "BeforeTest"}
	testKey  = client.ObjectKey{Namespace: "ns", Name: "object"}
)

// store stands in for the API server's ExtensionConfigs, so that these tests can run on a fake clock.
// test/e2e/fleet covers the same ground with a real API server.
type store struct {
	client.Reader

	mu       sync.Mutex
	version  int
	configs  map[string]string
	lists    int
	duration time.Duration
	err      error
}

// write stores a new version of a config, and returns that version.
func (s *store) write(name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	s.configs[name] = strconv.Itoa(s.version)
	return s.configs[name]
}

func (s *store) remove(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version++
	delete(s.configs, name)
}

func (s *store) listCount() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lists
}

func (s *store) List(_ context.Context, into client.ObjectList, _ ...client.ListOption) error {
	defer time.Sleep(s.duration)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lists++
	list := into.(*metav1.PartialObjectMetadataList)
	list.ResourceVersion = strconv.Itoa(s.version)
	for name, version := range s.configs {
		list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}})
	}
	return s.err
}

// fixture is a Gate with one object, on a fake clock.
type fixture struct {
	*WithT
	t        *testing.T
	store    *store
	loaded   *extensionconfig.Loaded
	registry *runtimeregistry.Registry
	check    *RegistryCheck
	gate     *Gate[string]
	queue    workqueue.TypedRateLimitingInterface[reconcile.Request]

	object    *metav1.ObjectMeta
	namespace *metav1.PartialObjectMetadata
	operation string
	// answer makes the result of each call. calls has the time at which each started.
	answer func(context.Context) ([]Answer, error)
	calls  []time.Time
}

func withFixture(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{
			WithT: NewWithT(t), t: t, store: &store{version: 1, configs: map[string]string{}},
			loaded: &extensionconfig.Loaded{}, registry: runtimeregistry.New(),
			queue:     workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]()),
			object:    &metav1.ObjectMeta{Namespace: testKey.Namespace, Name: testKey.Name, UID: "uid"},
			namespace: &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: testKey.Namespace}},
			operation: "first",
		}
		f.says(Answer{Handler: "h.ext"})
		f.Expect(f.registry.Load()).To(Succeed())
		f.check = NewRegistryCheck(f.store, labels.Everything(), f.loaded)
		f.gate = New[string](Options{Registry: f.registry, Check: f.check, Scheduler: NewScheduler(3)})
		ctx, cancel := context.WithCancel(t.Context())
		f.Expect(f.gate.Start(ctx, f.queue)).To(Succeed())
		defer func() {
			cancel()
			f.queue.ShutDown()
			time.Sleep(time.Minute) // let a registry check end
		}()
		test(f)
	})
}

func (f *fixture) says(answers ...Answer) {
	f.answer = func(context.Context) ([]Answer, error) { return answers, nil }
}

// deliver does what discovery does when its watch delivers a version of a config.
func (f *fixture) deliver(name, version string) {
	f.Expect(f.registry.Set(runtimeregistry.Extension{
		Name: name, URL: "https://example.com/" + version, Handlers: []runtimeregistry.Handler{{Name: "h", Hook: testHook}},
	})).To(Succeed())
	f.loaded.Set(name, version)
}

func (f *fixture) question(live bool) Question[string] {
	answer := f.answer
	return Question[string]{
		Object: f.object.DeepCopy(), Namespace: f.namespace.DeepCopy(), Live: live, Group: testHook.Group, Hook: testHook.Hook, Operation: f.operation,
		Call: func(ctx context.Context) ([]Answer, error) {
			f.calls = append(f.calls, time.Now())
			return answer(ctx)
		},
	}
}

// ask asks with live objects, and lets whatever that starts run until it blocks.
func (f *fixture) ask() Verdict {
	defer synctest.Wait()
	return f.gate.Ask(f.t.Context(), f.question(true))
}

// awaitEnqueue waits until the Gate enqueues the object.
func (f *fixture) awaitEnqueue() {
	request, _ := f.queue.Get()
	f.queue.Done(request)
	f.Expect(request.NamespacedName).To(Equal(testKey))
}

// reconcileFor acts as a controller until the time is up or the object passes, and returns the last verdict.
func (f *fixture) reconcileFor(duration time.Duration) Verdict {
	for end := time.Now().Add(duration); ; f.awaitEnqueue() {
		verdict := f.ask()
		if verdict.State == Passed || !time.Now().Before(end) {
			return verdict
		}
		if verdict.RetryAfter > 0 {
			f.queue.AddAfter(reconcile.Request{NamespacedName: testKey}, verdict.RetryAfter)
		}
	}
}

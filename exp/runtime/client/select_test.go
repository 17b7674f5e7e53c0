package client_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrlclient "sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
)

// neverCalled is the address of extensions that a test only selects.
const neverCalled = "https://127.0.0.1:1"

var (
	prod = map[string]string{"env": "prod"}
	gold = map[string]string{"tier": "gold"}
)

func inNamespaces(labels map[string]string) tweak {
	return func(e *runtimeregistry.Extension) { e.NamespaceSelector = &metav1.LabelSelector{MatchLabels: labels} }
}

func forObjects(labels map[string]string) tweak {
	return func(e *runtimeregistry.Extension) { e.ObjectSelector = &metav1.LabelSelector{MatchLabels: labels} }
}

func covering(coverage runtimeregistry.Coverage) tweak {
	return func(e *runtimeregistry.Extension) { e.Coverage, e.Handlers = coverage, nil }
}

type countingReader struct {
	ctrlclient.Reader
	reads int
}

func (c *countingReader) Get(ctx context.Context, key ctrlclient.ObjectKey, into ctrlclient.Object, options ...ctrlclient.GetOption) error {
	c.reads++
	return c.Reader.Get(ctx, key, into, options...)
}

func namespaces() *countingReader {
	return &countingReader{Reader: fake.NewClientBuilder().WithObjects(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default"}},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "prod", Labels: prod}},
	).Build()}
}

func TestSelectors(t *testing.T) {
	t.Parallel()
	reader := namespaces()
	r := newRig(t, runtimeclient.Options{Client: reader})
	r.register("all", neverCalled)
	r.register("empty", neverCalled, inNamespaces(nil), forObjects(nil))
	r.register("prod", neverCalled, inNamespaces(prod))
	r.register("gold", neverCalled, forObjects(gold))
	r.register("both", neverCalled, inNamespaces(prod), forObjects(gold))
	r.register("other-hook", neverCalled, serving(listVolumes))
	everything := []string{"h.all", "h.both", "h.empty", "h.gold", "h.prod"}

	for name, test := range map[string]struct {
		object metav1.Object
		want   []string
		reads  int
	}{
		"neither matches":       {object("a"), []string{"h.all", "h.empty"}, 1},
		"the namespace matches": {&metav1.ObjectMeta{Namespace: "prod"}, []string{"h.all", "h.empty", "h.prod"}, 1},
		"the object matches":    {&metav1.ObjectMeta{Namespace: "default", Labels: gold}, []string{"h.all", "h.empty", "h.gold"}, 1},
		"both match":            {&metav1.ObjectMeta{Namespace: "prod", Labels: gold}, everything, 1},
		"cluster-scoped":        {&metav1.ObjectMeta{Name: "a"}, []string{"h.all", "h.empty", "h.prod"}, 0},
		"nil":                   {nil, everything, 0},
		"a nil pointer":         {(*corev1.Pod)(nil), everything, 0},
	} {
		reader.reads = 0
		r.Expect(r.client.GetAllExtensions(r.ctx, v2.BeforeBackup, test.object)).To(Equal(test.want), name)
		r.Expect(reader.reads).To(Equal(test.reads), name)
	}
}

func TestSelectionIsByHookInAnyVersionAndCase(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	shouted, foreign := backupV2, backupV2
	shouted.Hook, foreign.Group = "BEFOREBACKUP", "other.example.com"
	r.register("old", neverCalled, serving(backupV1))
	r.register("shouted", neverCalled, serving(shouted))
	r.register("foreign", neverCalled, serving(foreign))

	r.Expect(r.client.GetAllExtensions(r.ctx, v2.BeforeBackup, nil)).To(Equal([]string{"h.old", "h.shouted"}))
	r.Expect(r.client.GetAllExtensions(r.ctx, v1.BeforeBackup, nil)).To(Equal([]string{"h.old", "h.shouted"}))
	r.Expect(r.client.GetAllExtensions(r.ctx, v2.BeforeRestore, nil)).To(BeEmpty(), "it only shares the signature")
}

func TestAnUnreadableNamespaceFailsEvenUnderIgnore(t *testing.T) {
	t.Parallel()
	for cause, reader := range map[string]ctrlclient.Reader{"not found": namespaces(), "no Options.Client": nil} {
		r := newRig(t, runtimeclient.Options{Client: reader})
		r.register("ext", neverCalled, inNamespaces(prod), ignore)
		_, err := runtimeclient.CallAll(r.ctx, r.client, v2.BeforeBackup, &metav1.ObjectMeta{Namespace: "gone"}, &v2.BeforeBackupRequest{})
		r.Expect(err).To(MatchError(And(ContainSubstring("reading namespace gone"), ContainSubstring(cause))))
	}
}

func TestAnUnloadedRegistryIsNotReady(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	client := runtimeclient.New(runtimeclient.Options{Catalog: testCatalog(), Registerer: prometheus.NewRegistry()})
	request, response := &v2.BeforeBackupRequest{}, &v2.BeforeBackupResponse{}

	_, listErr := client.GetAllExtensions(t.Context(), v2.BeforeBackup, nil)
	_, eachErr := runtimeclient.CallEach(t.Context(), client, v2.BeforeBackup, nil, request)
	allErr := client.CallAllExtensions(t.Context(), v2.BeforeBackup, nil, request, response)
	oneErr := client.CallExtension(t.Context(), v2.BeforeBackup, nil, "h.ext", request, response)

	for _, err := range []error{listErr, eachErr, allErr, oneErr} {
		g.Expect(err).To(MatchError(runtimeclient.ErrNotReady))
		wait, later := runtimeclient.RetryAfter(err)
		g.Expect(later).To(BeTrue())
		g.Expect(wait).To(BeNumerically(">=", time.Second))
	}
	g.Expect(response.Status).To(Equal(hooks.StatusFailure))
}

func TestANeverDiscoveredExtensionHoldsOnlyWhatItSelects(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	known := r.add("known", says(pass))
	r.register("unseen", neverCalled, covering(runtimeregistry.NoHooks), forObjects(gold))
	held, request, response := &metav1.ObjectMeta{Labels: gold}, &v2.BeforeBackupRequest{}, &v2.BeforeBackupResponse{}
	beHeld := And(MatchError(runtimeclient.ErrNotReady), MatchError(ContainSubstring("unseen")))

	r.Expect(r.client.CallAllExtensions(r.ctx, v2.BeforeBackup, held, request, response)).To(beHeld)
	r.Expect(r.client.CallExtension(r.ctx, v2.BeforeBackup, held, "h.unseen", request, response)).To(beHeld)
	r.Expect(known.Total()).To(BeZero())
	r.Expect(r.client.CallExtension(r.ctx, v2.BeforeBackup, held, "h.known", request, response)).To(Succeed())
	r.Expect(r.try("unselected")).To(Succeed())
}

func TestStatusStoredByUpstreamSpeaksOnlyForUpstreamHooks(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.register("ext", neverCalled, covering(runtimeregistry.StockHooks))

	r.Expect(r.client.GetAllExtensions(r.ctx, v1alpha1.BeforeClusterCreate, nil)).To(BeEmpty())
	r.Expect(r.try("a")).To(MatchError(runtimeclient.ErrNotReady))
}

func TestCallExtensionReachesOnlyASelectedHandlerOfTheHook(t *testing.T) {
	t.Parallel()
	r := newRig(t, runtimeclient.Options{})
	r.register("ext", neverCalled, ignore)
	r.register("gold", neverCalled, forObjects(gold), ignore)
	r.register("lister", neverCalled, serving(listVolumes), ignore)

	for _, name := range []string{"", "h", "ext", "other.ext", "h.other", "h.gold", "h.lister"} {
		err := r.client.CallExtension(r.ctx, v2.BeforeBackup, object("a"), name, &v2.BeforeBackupRequest{}, &v2.BeforeBackupResponse{})
		r.Expect(err).To(MatchError(runtimeclient.ErrHandlerNotFound), name)
	}
}

package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clocktesting "k8s.io/utils/clock/testing"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/testing/mockext"
	v1 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v1"
	v2 "github.com/capi-runtime/runtime-sdk/internal/testing/testhooks/v2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testpki"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

const (
	pass = mockext.Pass
	// patience is spent only by a test that fails.
	patience = time.Minute
	// shortTimeout is for handlers that never answer.
	shortTimeout = 100 * time.Millisecond
)

var (
	testCatalog = sync.OnceValue(func() *runtimecatalog.Catalog {
		catalog := runtimecatalog.New()
		utilruntime.Must(errors.Join(v1.AddToCatalog(catalog), v2.AddToCatalog(catalog), v1alpha1.AddToCatalog(catalog)))
		return catalog
	})

	backupV1    = runtimecatalog.GroupVersionHook{Group: v2.GroupVersion.Group, Version: "v1", Hook: "BeforeBackup"}
	backupV2    = runtimecatalog.GroupVersionHook{Group: v2.GroupVersion.Group, Version: "v2", Hook: "BeforeBackup"}
	listVolumes = runtimecatalog.GroupVersionHook{Group: v2.GroupVersion.Group, Version: "v2", Hook: "ListVolumes"}
)

// rig is a client with a loaded registry, a fake clock and metrics of its own.
type rig struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	client  *runtimeclient.Client
	clock   *clocktesting.FakeClock
	metrics *prometheus.Registry
	leaf    certs.Leaf
}

func newRig(t *testing.T, options runtimeclient.Options) *rig {
	t.Helper()
	r := &rig{
		WithT: NewWithT(t), t: t, ctx: logr.NewContext(t.Context(), logr.Discard()),
		clock: clocktesting.NewFakeClock(time.Now()), metrics: prometheus.NewRegistry(), leaf: testpki.Leaf(t),
	}
	options.Catalog, options.Clock, options.Registerer = testCatalog(), r.clock, r.metrics
	r.client = runtimeclient.New(options)
	r.Expect(r.client.Registry().Load()).To(Succeed())
	return r
}

// tweak changes an extension that has one handler, "h", for BeforeBackup at v2.
type tweak func(*runtimeregistry.Extension)

func eachHandler(change func(*runtimeregistry.Handler)) tweak {
	return func(e *runtimeregistry.Extension) {
		for i := range e.Handlers {
			change(&e.Handlers[i])
		}
	}
}

func policy(p hooks.FailurePolicy) tweak {
	return eachHandler(func(h *runtimeregistry.Handler) { h.FailurePolicy = p })
}

var ignore = policy(hooks.FailurePolicyIgnore)

func timeout(d time.Duration) tweak {
	return eachHandler(func(h *runtimeregistry.Handler) { h.Timeout = d })
}

func serving(hook runtimecatalog.GroupVersionHook) tweak {
	return eachHandler(func(h *runtimeregistry.Handler) { h.Hook = hook })
}

func named(names ...string) tweak {
	return func(e *runtimeregistry.Extension) {
		e.Handlers = nil
		for _, name := range names {
			e.Handlers = append(e.Handlers, runtimeregistry.Handler{Name: name, Hook: backupV2})
		}
	}
}

func settings(values map[string]string) tweak {
	return func(e *runtimeregistry.Extension) { e.Settings = values }
}

func trusting(caBundle []byte) tweak {
	return func(e *runtimeregistry.Extension) { e.CABundle = caBundle }
}

func (r *rig) register(name, url string, tweaks ...tweak) {
	r.t.Helper()
	extension := runtimeregistry.Extension{Name: name, URL: url, CABundle: r.leaf.CA}
	for _, change := range append([]tweak{named("h")}, tweaks...) {
		change(&extension)
	}
	r.Expect(r.client.Registry().Set(extension)).To(Succeed())
}

// add serves handler over TLS, and registers it.
func (r *rig) add(name string, handler http.HandlerFunc, tweaks ...tweak) *mock {
	r.t.Helper()
	m := r.serve(handler)
	r.register(name, m.URL(), tweaks...)
	return m
}

func (r *rig) serve(handler http.HandlerFunc) *mock {
	return mockext.NewWithOptions(r.t, mockext.Options{Leaf: r.leaf, Handler: handler})
}

func object(name string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Namespace: "default", Name: name}
}

// backup calls BeforeBackup for the object of that name, which is also the request's volume.
func (r *rig) backup(name string) (*v2.BeforeBackupResponse, error) {
	response := &v2.BeforeBackupResponse{}
	return response, r.client.CallAllExtensions(r.ctx, v2.BeforeBackup, object(name), &v2.BeforeBackupRequest{Volume: name}, response)
}

func (r *rig) try(name string) error {
	_, err := r.backup(name)
	return err
}

// series returns each metric series as name{label=value,...} with its count.
func (r *rig) series() map[string]float64 {
	r.t.Helper()
	families, err := r.metrics.Gather()
	r.Expect(err).NotTo(HaveOccurred())
	all := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetName()+"="+label.GetValue())
			}
			key := fmt.Sprintf("%s{%s}", strings.TrimPrefix(family.GetName(), "capi_runtime_sdk_"), strings.Join(labels, ","))
			all[key] = metric.GetCounter().GetValue() + float64(metric.GetHistogram().GetSampleCount())
		}
	}
	return all
}

type mock = mockext.Extension

var says, answers, hangs = mockext.Says, mockext.SaysWith, mockext.Hangs

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

var (
	beFailure = Satisfy(func(err error) bool {
		return is[*runtimeclient.FailureError](err) && !is[*runtimeclient.CallError](err)
	})
	beCallError = Satisfy(func(err error) bool {
		return is[*runtimeclient.CallError](err) && !is[*runtimeclient.FailureError](err)
	})
	beInBackoff = Satisfy(inBackoff)
)

func inBackoff(err error) bool {
	_, later := runtimeclient.RetryAfter(err)
	return later && is[*runtimeclient.CallError](err)
}

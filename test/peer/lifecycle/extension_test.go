package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	hooksv1alpha1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

type hook string

const (
	beforeCreate         hook = "BeforeClusterCreate"
	afterInitialized     hook = "AfterControlPlaneInitialized"
	beforeUpgrade        hook = "BeforeClusterUpgrade"
	beforePlaneUpgrade   hook = "BeforeControlPlaneUpgrade"
	afterPlaneUpgrade    hook = "AfterControlPlaneUpgrade"
	beforeWorkersUpgrade hook = "BeforeWorkersUpgrade"
	afterWorkersUpgrade  hook = "AfterWorkersUpgrade"
	afterUpgrade         hook = "AfterClusterUpgrade"
	beforeDelete         hook = "BeforeClusterDelete"

	// Upstream lacks these.
	afterDelete            hook = "AfterClusterDelete"
	beforeMachineCreate    hook = "BeforeMachineCreate"
	beforeMachineDrain     hook = "BeforeMachineDrain"
	beforeMachineTerminate hook = "BeforeMachineTerminate"
)

var (
	upgradeHooks       = []hook{beforeUpgrade, beforePlaneUpgrade, afterPlaneUpgrade, beforeWorkersUpgrade, afterWorkersUpgrade, afterUpgrade}
	wholeLife          = slices.Concat([]hook{beforeCreate, afterInitialized}, upgradeHooks, []hook{beforeDelete})
	lifeWithoutWorkers = []hook{beforeCreate, afterInitialized, beforeUpgrade, beforePlaneUpgrade, afterPlaneUpgrade, afterUpgrade, beforeDelete}
)

func (h hook) handler() string { return strings.ToLower(string(h)) }

type caller string

const (
	byUpstream caller = "upstream"
	byUs       caller = "us"
)

// call is a request that the extension got. Its fields are exported for matchers.
type call struct {
	Hook     hook
	Caller   caller
	Config   string
	Version  string
	From, To string
	Cause    sdkhooks.DeletionCause
	Blocked  bool
}

type callKey struct{}

// gate is a hook of a Cluster or a Machine. Without a name, it stands for each object of the namespace that has no gate of its own.
type gate struct {
	object client.ObjectKey
	hook   hook
}

// extension is the one extension of all tests. It is built on our server, with lifecycle handlers at v1alpha2.
type extension struct {
	url string
	ca  []byte
	// detour takes our manager to a second port, which tells its calls from upstream's.
	detour string

	mu      sync.Mutex
	calls   map[client.ObjectKey][]call
	blocked map[gate]bool
	// interruptions run once, during the next call and before its answer.
	interruptions map[gate]func()
}

func startExtension(t *testing.T) *extension {
	g := NewWithT(t)
	e := &extension{calls: map[client.ObjectKey][]call{}, blocked: map[gate]bool{}, interruptions: map[gate]func(){}}
	srv, err := server.New(server.Options{Catalog: catalogWithForeignHook(t)})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(errors.Join(
		handle(e, srv, beforeCreate, hooksv1.BeforeClusterCreate, func(r *hooksv1.BeforeClusterCreateRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", ""
		}),
		handle(e, srv, afterInitialized, hooksv1.AfterControlPlaneInitialized, func(r *hooksv1.AfterControlPlaneInitializedRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", ""
		}),
		handle(e, srv, beforeUpgrade, hooksv1.BeforeClusterUpgrade, func(r *hooksv1.BeforeClusterUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, r.FromKubernetesVersion, r.ToKubernetesVersion
		}),
		handle(e, srv, beforePlaneUpgrade, hooksv1.BeforeControlPlaneUpgrade, func(r *hooksv1.BeforeControlPlaneUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, r.FromKubernetesVersion, r.ToKubernetesVersion
		}),
		handle(e, srv, afterPlaneUpgrade, hooksv1.AfterControlPlaneUpgrade, func(r *hooksv1.AfterControlPlaneUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", r.KubernetesVersion
		}),
		handle(e, srv, beforeWorkersUpgrade, hooksv1.BeforeWorkersUpgrade, func(r *hooksv1.BeforeWorkersUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, r.FromKubernetesVersion, r.ToKubernetesVersion
		}),
		handle(e, srv, afterWorkersUpgrade, hooksv1.AfterWorkersUpgrade, func(r *hooksv1.AfterWorkersUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", r.KubernetesVersion
		}),
		handle(e, srv, afterUpgrade, hooksv1.AfterClusterUpgrade, func(r *hooksv1.AfterClusterUpgradeRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", r.KubernetesVersion
		}),
		handle(e, srv, beforeDelete, hooksv1.BeforeClusterDelete, func(r *hooksv1.BeforeClusterDeleteRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", ""
		}),
		handle(e, srv, afterDelete, sdkhooks.AfterClusterDelete, func(r *sdkhooks.AfterClusterDeleteRequest) (clusterv1.Cluster, string, string) {
			return r.Cluster, "", ""
		}),
		handleFor(e, srv, beforeMachineCreate, sdkhooks.BeforeMachineCreate, func(r *sdkhooks.BeforeMachineCreateRequest, _ *call) client.Object {
			return &r.Machine
		}),
		handleFor(e, srv, beforeMachineDrain, sdkhooks.BeforeMachineDrain, func(r *sdkhooks.BeforeMachineDrainRequest, c *call) client.Object {
			c.Cause = r.Cause
			return &r.Machine
		}),
		handleFor(e, srv, beforeMachineTerminate, sdkhooks.BeforeMachineTerminate, func(r *sdkhooks.BeforeMachineTerminateRequest, c *call) client.Object {
			c.Cause = r.Cause
			return &r.Machine
		}),
		server.Handle(srv, "zone", hooksv1alpha1.GeneratePatches, patchZone, server.HandlerOptions{}),
		server.Handle(srv, "snapshot", BeforeSnapshot, approveSnapshot, server.HandlerOptions{}),
	)).To(Succeed())

	leaf := kit.NewLeaf(t)
	serve := func(who caller) string {
		return kit.ServeHTTPS(t, leaf, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, afterGroup, _ := strings.Cut(r.URL.Path, hooks.Group+"/")
			version, _, _ := strings.Cut(afterGroup, "/")
			srv.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callKey{}, call{Caller: who, Version: version})))
		})).Listener.Addr().String()
	}
	address := serve(byUpstream)
	e.url, e.ca, e.detour = "https://"+address, leaf.CA, address+":"+serve(byUs)
	return e
}

func handle[Req hooks.Request, Resp hooks.Response](e *extension, srv *server.Server, name hook, declaration func(Req, Resp), read func(Req) (cluster clusterv1.Cluster, from, to string)) error {
	return handleFor(e, srv, name, declaration, func(request Req, c *call) client.Object {
		var cluster clusterv1.Cluster
		cluster, c.From, c.To = read(request)
		return &cluster
	})
}

// handleFor records each call under the object that read returns.
func handleFor[Req hooks.Request, Resp hooks.Response](e *extension, srv *server.Server, name hook, declaration func(Req, Resp), read func(Req, *call) client.Object) error {
	return server.Handle(srv, name.handler(), declaration, func(ctx context.Context, request Req, response Resp) error {
		c := ctx.Value(callKey{}).(call)
		object := read(request, &c)
		c.Hook, c.Config = name, request.GetCommonRequest().Settings["config"]
		if !e.blocks(client.ObjectKeyFromObject(object), c) {
			return nil
		}
		retry, canBlock := hooks.Response(response).(hooks.RetryResponse)
		if !canBlock {
			return errors.New("not yet")
		}
		retry.GetCommonRetryResponse().RetryAfterSeconds, retry.GetCommonResponse().Message = 1, "not yet"
		return nil
	}, server.HandlerOptions{})
}

// blocks records a call and decides on it.
func (e *extension) blocks(cluster client.ObjectKey, c call) bool {
	e.mu.Lock()
	at := gate{cluster, c.Hook}
	var known bool
	if c.Blocked, known = e.blocked[at]; !known {
		c.Blocked = e.blocked[gate{client.ObjectKey{Namespace: cluster.Namespace}, c.Hook}]
	}
	interrupt := e.interruptions[at]
	delete(e.interruptions, at)
	e.mu.Unlock()
	if interrupt != nil {
		interrupt()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.calls[cluster] = append(e.calls[cluster], c)
	return c.Blocked
}

func (e *extension) setBlocked(cluster client.ObjectKey, blocked bool, names ...hook) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, name := range names {
		e.blocked[gate{cluster, name}] = blocked
	}
}

// unblockAll ends the retries for a namespace whose test is over.
func (e *extension) unblockAll(namespace string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.blocked, func(at gate, _ bool) bool { return at.object.Namespace == namespace })
}

func (e *extension) interrupt(at gate, with func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.interruptions[at] = with
}

func (e *extension) callsFor(cluster client.ObjectKey) []call {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.calls[cluster])
}

// describeCalls lists a namespace's calls, without the repeats of a retry.
func (e *extension) describeCalls(namespace string) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var text strings.Builder
	for cluster, calls := range e.calls {
		if cluster.Namespace == namespace {
			for _, c := range slices.Compact(slices.Clone(calls)) {
				fmt.Fprintf(&text, "%s %+v\n", cluster.Name, c)
			}
		}
	}
	return text.String()
}

type zonedTemplate struct {
	Spec struct {
		Template struct {
			Spec struct {
				Zone string `json:"zone"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

func patchZone(ctx context.Context, request *hooksv1alpha1.GeneratePatchesRequest, response *hooksv1alpha1.GeneratePatchesResponse) error {
	visit := func(_ context.Context, template *zonedTemplate, item patches.Item) error {
		template.Spec.Template.Spec.Zone = "zone-of-" + item.Builtins.Cluster.Name
		return nil
	}
	return patches.Generate(ctx, request, response, patches.For(templateOf(mockInfraKind), visit), patches.For(templateOf(mockPlaneKind), visit))
}

// register creates an ExtensionConfig, and waits for upstream to discover it.
func (e *extension) register(t *testing.T, r *rig, name string, labels map[string]string, namespaces *metav1.LabelSelector) {
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	config.Spec.ClientConfig.URL, config.Spec.ClientConfig.CABundle = e.url, e.ca
	config.Spec.NamespaceSelector, config.Spec.Settings = namespaces, map[string]string{"config": name}
	r.register(t, config)
}

// register is the same for any extension. The ExtensionConfig is deleted when the test ends.
func (r *rig) register(t *testing.T, config *runtimev1.ExtensionConfig) {
	g := NewWithT(t)
	g.Expect(r.Client.Create(t.Context(), config)).To(Succeed())
	t.Cleanup(func() { g.Expect(r.Client.Delete(context.WithoutCancel(t.Context()), config)).To(Succeed()) })
	g.Eventually(func(g Gomega) {
		g.Expect(r.Client.Get(t.Context(), client.ObjectKeyFromObject(config), config)).To(Succeed())
		g.Expect(meta.IsStatusConditionTrue(config.Status.Conditions, "Discovered")).To(BeTrue(), "%v", config.Status.Conditions)
	}).Should(Succeed())
}

package lifecycle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Spelled out, because users depend on them.
const (
	ourPrefix           = "sdk.runtime.cluster.x-k8s.io/"
	optInLabel          = ourPrefix + "lifecycle-hooks"
	ourFinalizer        = ourPrefix + "lifecycle-hooks"
	machineHooksLabel   = ourPrefix + "machine-hooks"
	modeLabel           = ourPrefix + "upgrade-mode"
	skipAnnotation      = ourPrefix + "skip-hook"
	moveAnnotation      = "clusterctl.cluster.x-k8s.io/delete-for-move"
	blockMoveAnnotation = "clusterctl.cluster.x-k8s.io/block-move"
	ourCondition        = "LifecycleHooksPassed"
)

var (
	clusterKind    = clusterv1.GroupVersion.WithKind("Cluster")
	deploymentKind = clusterv1.GroupVersion.WithKind("MachineDeployment")
	setKind        = clusterv1.GroupVersion.WithKind("MachineSet")
	poolKind       = clusterv1.GroupVersion.WithKind("MachinePool")
	machineKind    = clusterv1.GroupVersion.WithKind("Machine")
	secretKind     = corev1.SchemeGroupVersion.WithKind("Secret")
	eventKind      = corev1.SchemeGroupVersion.WithKind("Event")

	kubeadmPlaneKind  = controlPlanes.WithKind("KubeadmControlPlane")
	kubeadmConfigKind = schema.GroupVersionKind{Group: "bootstrap.cluster.x-k8s.io", Version: "v1beta2", Kind: "KubeadmConfig"}
	devClusterKind    = infrastructure.WithKind("DevCluster")
	devMachineKind    = infrastructure.WithKind("DevMachine")

	// partKinds has everything that must go when a Cluster is deleted.
	partKinds = []schema.GroupVersionKind{
		devClusterKind, mockInfraKind, kubeadmPlaneKind, mockPlaneKind, deploymentKind, setKind, machineKind, devMachineKind, kubeadmConfigKind, secretKind, poolKind, mockPoolKind,
	}

	optedIn = map[string]string{optInLabel: "enabled"}

	namespaceCount atomic.Int32
)

// site is one Cluster, with what a test does to it. The names of its parts start with the Cluster's name.
type site struct {
	*WithT
	client.ObjectKey
	t   *testing.T
	rig *rig
	// plane and infra are the kinds that the Cluster refers to.
	plane, infra schema.GroupVersionKind
}

// newSite makes a namespace that has opted in, for a Cluster on the kubeadm and in-memory providers.
func newSite(t *testing.T, r *rig) *site { return newSiteLabelled(t, r, optedIn) }

// newManagedSite is newSite for a Cluster with a managed control plane, which is a mock and needs no Machines.
func newManagedSite(t *testing.T, r *rig) *site { return newSite(t, r).managed() }

func newSiteLabelled(t *testing.T, r *rig, labels map[string]string) *site {
	key := client.ObjectKey{Namespace: fmt.Sprintf("team-%03d", namespaceCount.Add(1)), Name: "plain"}
	return (&site{WithT: NewWithT(t), t: t, ObjectKey: key, plane: kubeadmPlaneKind, infra: devClusterKind}).on(r, labels)
}

// on creates the site's namespace in a management cluster, and returns the site as it is there.
func (s *site) on(r *rig, labels map[string]string) *site {
	there := *s
	there.rig = r
	s.Expect(r.Client.Create(s.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace, Labels: maps.Clone(labels)}})).To(Succeed())
	s.t.Cleanup(func() {
		there.reportFailure()
		r.extension.unblockAll(s.Namespace)
	})
	return &there
}

func (s *site) managed() *site {
	other := *s
	other.plane, other.infra = mockPlaneKind, mockInfraKind
	return &other
}

// neighbour returns another Cluster of the same namespace.
func (s *site) neighbour(name string) *site {
	other := *s
	other.Name = name
	return &other
}

// step runs a part of a scenario as a subtest. If that fails, the scenario ends.
func (s *site) step(name string, run func(*site)) {
	if !s.t.Run(name, func(t *testing.T) { run(s.within(t)) }) {
		s.t.FailNow()
	}
}

// within returns the site for use in a subtest.
func (s *site) within(t *testing.T) *site {
	other := *s
	other.t, other.WithT = t, NewWithT(t)
	return &other
}

func (s *site) block(names ...hook)   { s.rig.extension.setBlocked(s.ObjectKey, true, names...) }
func (s *site) unblock(names ...hook) { s.rig.extension.setBlocked(s.ObjectKey, false, names...) }
func (s *site) calls() []call         { return s.rig.extension.callsFor(s.ObjectKey) }

// hooksCalled returns the hooks in the order of their calls, without the repeats of a retry.
func (s *site) hooksCalled() []hook {
	var names []hook
	for _, c := range s.calls() {
		names = append(names, c.Hook)
	}
	return slices.Compact(names)
}

// callCount returns how often a hook was called with this result.
func (s *site) callCount(name hook, blocked bool) int {
	return len(slices.DeleteFunc(s.calls(), func(c call) bool { return c.Hook != name || c.Blocked != blocked }))
}

// render joins manifests and fills in their placeholders.
func (s *site) render(manifests ...string) string {
	return strings.NewReplacer("NAME", s.Name, "PLANE_KIND", s.plane.Kind, "INFRA_KIND", s.infra.Kind).Replace(strings.Join(manifests, "---\n"))
}

func (s *site) create(manifests ...string) {
	s.t.Helper()
	for _, object := range decode(s, s.render(manifests...)) {
		object.SetNamespace(s.Namespace)
		s.Expect(s.rig.editor.Create(s.t.Context(), object)).To(Succeed())
	}
}

// createCluster creates the Cluster, its infrastructure and control plane, and then workers.
func (s *site) createCluster(workers ...string) {
	s.t.Helper()
	parts := []string{clusterManifest, infraManifest, planeManifest(oldVersion, oldTemplate)}
	if s.plane == mockPlaneKind {
		parts = []string{clusterManifest, mockInfraManifest, mockPlaneManifest(oldVersion)}
	}
	s.create(append(parts, workers...)...)
}

// provision creates the Cluster, and waits until its first two hooks have passed and it is at rest.
func (s *site) provision(workers ...string) {
	s.t.Helper()
	s.createCluster(workers...)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()
}

// tryKubectl runs kubectl as an admin, unless args say otherwise. Its error has kubectl's output.
func (s *site) tryKubectl(manifest string, args ...string) (string, error) {
	printed, err := s.rig.Kubectl(s.t.Context(), s.render(manifest), append(args, "--namespace", s.Namespace, "--validate=false", "-f", "-")...)
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, printed)
	}
	return printed, nil
}

func (s *site) kubectl(manifest string, args ...string) string {
	s.t.Helper()
	printed, err := s.tryKubectl(manifest, args...)
	s.Expect(err).NotTo(HaveOccurred())
	return printed
}

func (s *site) object(kind schema.GroupVersionKind) *unstructured.Unstructured {
	return newObject(kind, s.ObjectKey)
}

func (s *site) get(g Gomega, kind schema.GroupVersionKind) *unstructured.Unstructured {
	object := s.object(kind)
	g.Expect(s.rig.Client.Get(s.t.Context(), s.ObjectKey, object)).To(Succeed())
	return object
}

func (s *site) cluster(g Gomega) *clusterv1.Cluster {
	cluster := &clusterv1.Cluster{}
	g.Expect(s.rig.Client.Get(s.t.Context(), s.ObjectKey, cluster)).To(Succeed())
	return cluster
}

// list returns the objects of these kinds that belong to the Cluster by their name.
func (s *site) list(g Gomega, kinds ...schema.GroupVersionKind) []unstructured.Unstructured {
	var all []unstructured.Unstructured
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		g.Expect(s.rig.Client.List(s.t.Context(), list, client.InNamespace(s.Namespace))).To(Succeed())
		all = append(all, list.Items...)
	}
	return slices.DeleteFunc(all, func(o unstructured.Unstructured) bool { return !strings.HasPrefix(o.GetName(), s.Name) })
}

func (s *site) patchAs(user client.Client, kind schema.GroupVersionKind, patch string) error {
	return user.Patch(s.t.Context(), s.object(kind), client.RawPatch(types.MergePatchType, []byte(patch)))
}

func (s *site) patch(kind schema.GroupVersionKind, patch string) {
	s.t.Helper()
	s.Expect(s.patchAs(s.rig.editor, kind, patch)).To(Succeed())
}

func annotation(key, value string) string {
	return fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value)
}

func versionPatch(version string) string { return fmt.Sprintf(`{"spec":{"version":%q}}`, version) }

func (s *site) setVersion(version string) {
	s.t.Helper()
	s.patch(s.plane, versionPatch(version))
}

func (s *site) setOptIn(on bool) {
	value := "null"
	if on {
		value = `"enabled"`
	}
	s.labelNamespace(optInLabel, value)
}

func (s *site) labelNamespace(key, jsonValue string) {
	s.Expect(s.rig.Client.Patch(s.t.Context(), s.namespace(),
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, key, jsonValue)))).To(Succeed())
}

func (s *site) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
}

func (s *site) remove(object client.Object, options ...client.DeleteOption) error {
	return s.rig.editor.Delete(s.t.Context(), object, options...)
}

func deletePlainly(s *site) { s.Expect(s.remove(s.object(clusterKind))).To(Succeed()) }

func deleteInForeground(s *site) {
	s.Expect(s.remove(s.object(clusterKind), client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
}

func deleteNamespace(s *site) { s.Expect(s.remove(s.namespace())).To(Succeed()) }

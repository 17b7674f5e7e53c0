package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Spelt out, because users depend on them.
const (
	ourPrefix      = "sdk.runtime.cluster.x-k8s.io/"
	optInLabel     = ourPrefix + "lifecycle-hooks"
	ourFinalizer   = ourPrefix + "lifecycle-hooks"
	skipAnnotation = ourPrefix + "skip-hook"
	moveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"
	ourCondition   = "LifecycleHooksPassed"
)

var (
	clusterKind    = clusterv1.GroupVersion.WithKind("Cluster")
	deploymentKind = clusterv1.GroupVersion.WithKind("MachineDeployment")
	setKind        = clusterv1.GroupVersion.WithKind("MachineSet")
	poolKind       = clusterv1.GroupVersion.WithKind("MachinePool")
	machineKind    = clusterv1.GroupVersion.WithKind("Machine")
	secretKind     = corev1.SchemeGroupVersion.WithKind("Secret")

	// partKinds has owners before what they own.
	partKinds = []schema.GroupVersionKind{infraKind, planeKind, secretKind, deploymentKind, setKind, machineKind, infraMachineKind, poolKind, infraPoolKind}
)

// site is one Cluster, with what a test does to it. Its parts have the Cluster's name.
type site struct {
	*WithT
	client.ObjectKey
	t   *testing.T
	rig *rig
}

// newSite makes a namespace that has opted in.
func newSite(t *testing.T, r *rig) *site {
	return newSiteLabelled(t, r, map[string]string{optInLabel: "enabled"})
}

func newSiteLabelled(t *testing.T, r *rig, labels map[string]string) *site {
	s := &site{WithT: NewWithT(t), t: t, rig: r, ObjectKey: client.ObjectKey{Namespace: fmt.Sprintf("team-%03d", r.namespaces.Add(1))}}
	s.Expect(r.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace, Labels: labels}})).To(Succeed())
	t.Cleanup(s.explainFailure)
	return s.neighbour("plain")
}

// neighbour returns another Cluster of the same namespace.
func (s *site) neighbour(name string) *site {
	other := *s
	other.Name = name
	s.t.Cleanup(func() { other.unblock(wholeLife...) })
	return &other
}

func (s *site) explainFailure() {
	if !s.t.Failed() {
		return
	}
	clusters, _ := s.rig.Kubectl(context.WithoutCancel(s.t.Context()), "", "get", "clusters,machinedeployments,machinepools,machines,mockcontrolplanes", "-n", s.Namespace, "-o",
		`jsonpath={range .items[*]}{.kind} {.metadata.name} {.metadata.deletionTimestamp} {.metadata.finalizers} {.metadata.annotations}{"\n"}{range .status.conditions[?(@.message!="")]}  {.type}={.status}: {.message}{"\n"}{end}{end}`)
	s.t.Log(clusters)
	for _, d := range []*daemon{s.rig.stock, s.rig.ours} {
		lines := slices.DeleteFunc(strings.Split(d.output(), "\n"), func(line string) bool { return !strings.Contains(line, s.Namespace) })
		s.t.Log(strings.Join(lines[max(0, len(lines)-10):], "\n"))
	}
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

func (s *site) render(manifest string) string { return strings.ReplaceAll(manifest, "NAME", s.Name) }

func (s *site) create(manifests ...string) {
	s.t.Helper()
	for document := range strings.SplitSeq(strings.Join(manifests, "---\n"), "---\n") {
		object := &unstructured.Unstructured{}
		s.Expect(yaml.Unmarshal([]byte(s.render(document)), object)).To(Succeed())
		object.SetNamespace(s.Namespace)
		s.Expect(s.rig.editor.Create(s.t.Context(), object)).To(Succeed())
	}
}

// createCluster creates the Cluster, its infrastructure and control plane, and then workers.
func (s *site) createCluster(workers ...string) {
	s.t.Helper()
	s.create(append([]string{clusterManifest, infraManifest, planeManifest}, workers...)...)
}

// provision creates the Cluster, and waits until its first two hooks have passed.
func (s *site) provision(workers ...string) {
	s.t.Helper()
	s.createCluster(workers...)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()
}

func (s *site) kubectl(manifest string, args ...string) string {
	s.t.Helper()
	return s.rig.kubectl(s.t, s.render(manifest), append(args, "--namespace", s.Namespace, "--validate=false", "-f", "-")...)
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
	s.patch(planeKind, versionPatch(version))
}

func (s *site) setOptIn(on bool) {
	value := "null"
	if on {
		value = `"enabled"`
	}
	s.Expect(s.rig.Client.Patch(s.t.Context(), s.namespace(),
		client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, optInLabel, value)))).To(Succeed())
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

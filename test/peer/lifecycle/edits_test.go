package lifecycle

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// These match the denial of a user who lacks one of our verbs.
const (
	needsSkip = `(verb|cannot) "?skip`
	needsMove = `(verb|cannot) "?move`
)

type edit struct {
	name string
	make func()
}

// rewrites are the ways in which people and GitOps tools overwrite an object. kubectl runs as an admin.
func (s *site) rewrites(kind schema.GroupVersionKind, manifest string) []edit {
	const strip = `{"metadata":{"annotations":null,"labels":null,"finalizers":null},"spec":{"paused":null}}`
	return []edit{
		{"apply", func() { s.kubectl(manifest, "apply", "--openapi-patch=false") }},
		{"server-side apply", func() { s.kubectl(manifest, "apply", "--server-side", "--force-conflicts") }},
		{"replace", func() {
			// kubectl reads the resourceVersion first, and controllers write meanwhile.
			s.Eventually(s.tryKubectl).WithArguments(manifest, "replace").Should(ContainSubstring("replaced"))
		}},
		{"stripping metadata", func() { s.patch(kind, strip) }},
		{"forging state", func() { s.patch(kind, annotation(ourPrefix+"lifecycle-state", "{}")) }},
		{"writing under the manager's name", func() {
			s.Expect(s.rig.editor.Patch(s.t.Context(), s.object(kind), client.RawPatch(types.MergePatchType, []byte(strip)), client.FieldOwner("runtime-sdk-lifecycle"))).To(Succeed())
		}},
	}
}

func editsDuringUpgradeHold(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.provision()
	s.block(beforePlaneUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforePlaneUpgrade)
	for _, e := range s.rewrites(mockPlaneKind, mockPlaneManifest(newVersion)) {
		e.make()
		s.Expect(s.get(s, mockPlaneKind).GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation), e.name)
	}
	s.expectUpgradeHeld(newVersion)
	s.Expect(s.patchAs(r.editor, clusterKind, `{"spec":{"controlPlaneRef":{"name":"another"}}}`)).To(beDenied("(?i)upgrade"))

	// BeforeClusterUpgrade agreed to another version, so it is asked again.
	s.block(beforeUpgrade)
	s.setVersion(newestVersion)
	s.awaitBlocked(beforeUpgrade)
	s.unblock(beforePlaneUpgrade)
	s.Expect(s.calls()).To(ContainElement(beCall(beforeUpgrade, oldVersion, newestVersion)))
	s.expectUpgradeHeld(newestVersion)

	s.setVersion(oldVersion)
	s.Expect(s.get(s, mockPlaneKind).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.awaitPassed(afterInitialized)
	s.Expect(field(s.get(s, mockPlaneKind), "status", "version")).To(Equal(oldVersion))
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeUpgrade, beforePlaneUpgrade, beforeUpgrade}))
}

func pointingAway(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.provision()
	for _, reference := range []string{"controlPlaneRef", "infrastructureRef"} {
		patch := `{"spec":{"` + reference + `":{"name":"another"}}}`
		s.Expect(s.patchAs(r.editor, clusterKind, patch)).To(beDenied(reference))
		s.Expect(s.patchAs(client.NewDryRunClient(r.operator), clusterKind, patch)).To(Succeed())
	}
}

func decoyCluster(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.provision()
	decoy := s.neighbour("decoy")
	decoy.block(beforeCreate)
	cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{ControlPlaneRef: s.cluster(s).Spec.ControlPlaneRef}}
	cluster.Namespace, cluster.Name = decoy.Namespace, decoy.Name
	s.Expect(r.editor.Create(t.Context(), cluster)).To(Succeed())
	decoy.awaitBlocked(beforeCreate)

	s.patch(clusterKind, `{"spec":{"paused":true}}`) // or upstream would put the label back
	s.awaitCondition(clusterv1.PausedCondition, "True", Not(BeNil()))
	s.patch(mockPlaneKind, `{"metadata":{"labels":{"`+clusterv1.ClusterNameLabel+`":"decoy"}}}`)
	s.Expect(s.remove(s.object(mockPlaneKind))).To(beDenied("BeforeClusterDelete"))
	s.block(beforeUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
}

func usersPauseOnControlPlane(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.provision()
	pause := annotation(clusterv1.PausedAnnotation, "maintenance")
	unpause := `{"metadata":{"annotations":{"` + clusterv1.PausedAnnotation + `":null}}}`
	s.block(beforeUpgrade)
	s.patch(mockPlaneKind, pause)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.patch(mockPlaneKind, unpause)
	s.expectUpgradeHeld(newVersion)

	s.patch(mockPlaneKind, pause)
	s.unblock(beforeUpgrade)
	s.awaitCondition(ourCondition, "False", ContainSubstring(string(afterPlaneUpgrade)))
	s.Expect(s.get(s, mockPlaneKind).GetAnnotations()).To(HaveKeyWithValue(clusterv1.PausedAnnotation, "maintenance"))
	s.expectUpgradeHeld(newVersion)

	s.patch(mockPlaneKind, unpause)
	s.awaitPassed(afterUpgrade)
}

func skipHook(t *testing.T, r *rig) {
	s := newManagedSite(t, r)
	s.block(beforeCreate, beforeUpgrade, beforeDelete)
	skip := func(name hook) {
		t.Helper()
		s.awaitBlocked(name)
		s.Expect(s.patchAs(r.editor, clusterKind, annotation(skipAnnotation, string(name)))).To(beDenied(needsSkip))
		s.Expect(s.patchAs(r.operator, clusterKind, annotation(skipAnnotation, string(name)))).To(Succeed())
		s.awaitWarning(And(HavePrefix("HookSkipped"), ContainSubstring(string(name))))
	}
	preset := s.object(clusterKind)
	preset.SetAnnotations(map[string]string{skipAnnotation: string(beforeCreate)})
	s.Expect(r.editor.Create(t.Context(), preset)).To(beDenied(needsSkip))

	s.createCluster()
	s.Expect(s.patchAs(r.operator, clusterKind, annotation(skipAnnotation, "All"))).To(beDenied("one of"))
	skip(beforeCreate)
	s.awaitPassed(afterInitialized)

	s.setVersion(newVersion)
	skip(beforeUpgrade)
	s.awaitPassed(afterUpgrade)
	s.Expect(s.cluster(s).Annotations).NotTo(HaveKey(skipAnnotation))
	// It was good for one upgrade.
	s.setVersion(newestVersion)
	s.awaitBlocked(beforeUpgrade)

	deletePlainly(s)
	skip(beforeDelete)
	s.awaitGone()
	s.Expect(s.calls()).To(ContainElement(And(HaveField("Hook", beforePlaneUpgrade), HaveField("Blocked", false))), "only the named hook is skipped")
}

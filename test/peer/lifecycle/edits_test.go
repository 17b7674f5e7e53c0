package lifecycle

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
			s.Eventually(func() (string, error) {
				return s.rig.Kubectl(s.t.Context(), s.render(manifest), "replace", "--namespace", s.Namespace, "--validate=false", "-f", "-")
			}).Should(ContainSubstring("replaced"))
		}},
		{"stripping metadata", func() { s.patch(kind, strip) }},
		{"forging state", func() { s.patch(kind, annotation(ourPrefix+"lifecycle-state", "{}")) }},
		{"writing under the manager's name", func() {
			s.Expect(s.rig.editor.Patch(s.t.Context(), s.object(kind), client.RawPatch(types.MergePatchType, []byte(strip)), client.FieldOwner("runtime-sdk-lifecycle"))).To(Succeed())
		}},
	}
}

func editsDuringCreateHold(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.block(beforeCreate)
	s.createCluster(deploymentManifest)
	s.awaitBlocked(beforeCreate)
	for _, e := range append(s.rewrites(clusterKind, clusterManifest),
		edit{"the older API version", func() {
			s.patch(schema.GroupVersionKind{Group: clusterKind.Group, Version: "v1beta1", Kind: clusterKind.Kind}, `{"spec":{"paused":false}}`)
		}},
		edit{"paused: false", func() { s.patch(clusterKind, `{"spec":{"paused":false}}`) }},
	) {
		e.make()
		cluster := s.cluster(s)
		s.Expect(cluster.Spec.Paused).To(HaveValue(BeTrue()), e.name)
		s.Expect(cluster.Finalizers).To(ContainElement(ourFinalizer), e.name)
	}
	// Nothing runs yet, so this is no upgrade.
	s.setVersion(newVersion)
	s.expectUnprovisioned()
	s.expectNeverAdopted()

	s.unblock(beforeCreate)
	s.awaitPassed(afterInitialized)
	s.awaitRunning(newVersion)
	s.Expect(s.cluster(s).Spec.Paused).To(HaveValue(BeFalse()))
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
}

func editsDuringUpgradeHold(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	s.block(beforePlaneUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforePlaneUpgrade)
	for _, e := range s.rewrites(planeKind, strings.ReplaceAll(planeManifest, oldVersion, newVersion)) {
		e.make()
		s.Expect(s.get(s, planeKind).GetAnnotations()).To(HaveKey(clusterv1.PausedAnnotation), e.name)
	}
	s.expectUpgradeHeld(newVersion)
	s.Expect(s.patchAs(r.editor, clusterKind, `{"spec":{"controlPlaneRef":{"name":"another"}}}`)).To(beDenied("holds this Cluster's upgrade"))

	// BeforeClusterUpgrade agreed to another version, so it is asked again.
	s.block(beforeUpgrade)
	s.setVersion(newestVersion)
	s.awaitBlocked(beforeUpgrade)
	s.unblock(beforePlaneUpgrade)
	s.Expect(s.calls()).To(ContainElement(beCall(beforeUpgrade, oldVersion, newestVersion)))
	s.expectUpgradeHeld(newestVersion)

	s.setVersion(oldVersion)
	s.Expect(s.get(s, planeKind).GetAnnotations()).NotTo(HaveKey(clusterv1.PausedAnnotation))
	s.awaitPassed(afterInitialized)
	s.Expect(field(s.get(s, planeKind), "status", "version")).To(Equal(oldVersion))
	s.Expect(s.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized, beforeUpgrade, beforePlaneUpgrade, beforeUpgrade}))
}

func pointingAway(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	for _, reference := range []string{"controlPlaneRef", "infrastructureRef"} {
		patch := `{"spec":{"` + reference + `":{"name":"another"}}}`
		s.Expect(s.patchAs(r.editor, clusterKind, patch)).To(beDenied("spec." + reference + " gets past lifecycle hooks"))
		s.Expect(s.patchAs(client.NewDryRunClient(r.operator), clusterKind, patch)).To(Succeed())
	}
}

func decoyCluster(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	decoy := s.neighbour("decoy")
	decoy.block(beforeCreate)
	cluster := &clusterv1.Cluster{Spec: clusterv1.ClusterSpec{ControlPlaneRef: s.cluster(s).Spec.ControlPlaneRef}}
	cluster.Namespace, cluster.Name = decoy.Namespace, decoy.Name
	s.Expect(r.editor.Create(t.Context(), cluster)).To(Succeed())
	decoy.awaitBlocked(beforeCreate)

	s.patch(clusterKind, `{"spec":{"paused":true}}`) // or stock would put the label back
	s.awaitCondition(clusterv1.PausedCondition, "True", Not(BeNil()))
	s.patch(planeKind, `{"metadata":{"labels":{"`+clusterv1.ClusterNameLabel+`":"decoy"}}}`)
	s.Expect(s.remove(s.object(planeKind))).To(beDenied("BeforeClusterDelete"))
	s.block(beforeUpgrade)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
}

func usersPauseOnControlPlane(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.provision()
	pause := annotation(clusterv1.PausedAnnotation, "maintenance")
	unpause := `{"metadata":{"annotations":{"` + clusterv1.PausedAnnotation + `":null}}}`
	s.block(beforeUpgrade)
	s.patch(planeKind, pause)
	s.setVersion(newVersion)
	s.awaitBlocked(beforeUpgrade)
	s.patch(planeKind, unpause)
	s.expectUpgradeHeld(newVersion)

	s.patch(planeKind, pause)
	s.unblock(beforeUpgrade)
	s.awaitCondition(ourCondition, "False", HavePrefix(string(afterPlaneUpgrade)))
	s.Expect(s.get(s, planeKind).GetAnnotations()).To(HaveKeyWithValue(clusterv1.PausedAnnotation, "maintenance"))
	s.expectUpgradeHeld(newVersion)

	s.patch(planeKind, unpause)
	s.awaitPassed(afterUpgrade)
}

func skipHook(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.block(beforeCreate, beforeUpgrade, beforeDelete)
	skip := func(name hook) {
		t.Helper()
		s.awaitBlocked(name)
		s.Expect(s.patchAs(r.editor, clusterKind, annotation(skipAnnotation, string(name)))).To(beDenied("needs the verb skip"))
		s.Expect(s.patchAs(r.operator, clusterKind, annotation(skipAnnotation, string(name)))).To(Succeed())
		s.Eventually(func(g Gomega) []string {
			var warnings []string
			for _, event := range s.list(g, schema.GroupVersionKind{Version: "v1", Kind: "Event"}) {
				if field(&event, "type") == "Warning" && field(&event, "reason") == "HookSkipped" {
					warnings = append(warnings, field(&event, "message"))
				}
			}
			return warnings
		}).Should(ContainElement(HavePrefix(string(name))))
	}
	preset := s.object(clusterKind)
	preset.SetAnnotations(map[string]string{skipAnnotation: string(beforeCreate)})
	s.Expect(r.editor.Create(t.Context(), preset)).To(beDenied("needs the verb skip"))

	s.createCluster()
	s.Expect(s.patchAs(r.operator, clusterKind, annotation(skipAnnotation, "All"))).To(beDenied("must be one of"))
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

package lifecycle

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var movedKinds = []schema.GroupVersionKind{clusterKind, infraKind, planeKind, secretKind, templateOf(infraMachineKind), deploymentKind, setKind, machineKind, infraMachineKind}

// moveTo makes the requests that `clusterctl move` makes, with another namespace in place of another management cluster.
func (s *site) moveTo(target *site) {
	s.t.Helper()
	ctx, mover := s.t.Context(), s.rig.operator
	s.Expect(s.patchAs(mover, clusterKind, `{"spec":{"paused":true}}`)).To(Succeed())
	s.awaitCondition(clusterv1.PausedCondition, "True", Not(BeNil()))
	originals := s.list(s, movedKinds...)

	uids := map[types.UID]types.UID{}
	for _, original := range originals {
		moved := original.DeepCopy()
		moved.SetNamespace(target.Namespace)
		moved.SetResourceVersion("")
		owners := moved.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].UID]
		}
		moved.SetOwnerReferences(owners)
		s.Expect(mover.Create(ctx, moved)).To(Succeed())
		uids[original.GetUID()] = moved.GetUID()
	}

	mark := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/metadata/annotations","value":{%q:""}}]`, moveAnnotation))
	strip := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":[]}}`))
	for _, original := range slices.Backward(originals) {
		s.Expect(mover.Patch(ctx, &original, mark)).To(Succeed())
		s.Expect(mover.Patch(ctx, &original, strip)).To(Succeed())
		s.Expect(mover.Delete(ctx, &original)).To(Succeed(), original.GetKind())
		// Stock may have put its finalizer back meanwhile.
		s.Expect(client.IgnoreNotFound(mover.Patch(ctx, &original, strip))).To(Succeed())
	}
	s.Expect(names(s.list(s, movedKinds...))).To(BeEmpty())
	s.Expect(target.patchAs(mover, clusterKind, `{"spec":{"paused":null}}`)).To(Succeed())
	target.awaitProvisioned()
}

func moveBetweenNamespaces(t *testing.T, r *rig) {
	source, optedIn, fresh, last := newSite(t, r), newSite(t, r), newSiteLabelled(t, r, nil), newSite(t, r)
	source.provision(deploymentManifest)
	source.awaitParts(machineKind, infraMachineKind)
	for _, s := range []*site{source, optedIn, fresh, last} {
		s.block(wholeLife...)
	}
	source.moveTo(optedIn)
	optedIn.moveTo(fresh)
	fresh.Eventually(fresh.hasNothingOfOurs).Should(Succeed())
	// As from a bootstrap cluster, which has never seen our manager.
	fresh.moveTo(last)

	last.Expect(last.cluster(last).Finalizers).To(ContainElement(ourFinalizer))
	last.Consistently(func() []call { return slices.Concat(optedIn.calls(), fresh.calls(), last.calls()) }).Should(BeEmpty())
	source.Expect(source.hooksCalled()).To(Equal([]hook{beforeCreate, afterInitialized}))
	deletePlainly(last)
	last.awaitBlocked(beforeDelete)
}

func moveNeedsPermission(t *testing.T, r *rig) {
	s := newSite(t, r)
	s.block(beforeUpgrade)
	// No webhook of ours sees this one being marked.
	plane := s.object(planeKind)
	plane.SetAnnotations(map[string]string{moveAnnotation: ""})
	s.Expect(unstructured.SetNestedField(plane.Object, oldVersion, "spec", "version")).To(Succeed())
	s.Expect(r.editor.Create(t.Context(), plane)).To(Succeed())
	s.create(clusterManifest, infraManifest)
	s.awaitPassed(afterInitialized)
	s.awaitProvisioned()

	denied := beDenied("needs the verb move")
	s.Expect(s.patchAs(r.editor, planeKind, versionPatch(newVersion))).To(denied)
	s.Expect(s.remove(plane)).To(denied)
	s.patch(planeKind, `{"metadata":{"annotations":null}}`)
	s.Expect(s.patchAs(r.editor, planeKind, annotation(moveAnnotation, ""))).To(denied)
	s.Expect(s.patchAs(r.editor, clusterKind, annotation(moveAnnotation, ""))).To(denied)
	s.patch(infraKind, annotation(moveAnnotation, ""))
	s.Expect(s.remove(s.object(infraKind))).To(denied)

	// A copy that looks moved is a new Cluster to someone who may not move.
	twin := newSite(t, r)
	twin.block(beforeCreate)
	copied := s.get(s, clusterKind)
	copied.SetNamespace(twin.Namespace)
	copied.SetResourceVersion("")
	s.Expect(unstructured.SetNestedField(copied.Object, true, "spec", "paused")).To(Succeed())
	s.Expect(r.editor.Create(t.Context(), copied)).To(Succeed())
	twin.awaitBlocked(beforeCreate)
}

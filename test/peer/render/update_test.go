package render

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// changedLabel is on each MachineDeployment once upstream has carried out an update. It updates the control plane before them.
const changedLabel = "example.com/changed"

// expectSameUpdate compares the Machines that --compare says are replaced with the rollouts that upstream starts.
func (s *scenario) expectSameUpdate(older, newer []*object) {
	predicted, problem := s.render(newer, "--compare", writeJSON(s, s.prepare(older)))
	s.Expect(problem).To(BeEmpty())

	var owners []*object // the control plane comes last
	for _, o := range s.createdIn(s.namespace) {
		if o.GetKind() == "MachineDeployment" {
			owners = slices.Insert(owners, 0, o)
		} else if strings.HasSuffix(o.GetKind(), "ControlPlane") {
			owners = append(owners, o)
		}
	}
	s.update(s.prepare(older), s.prepare(newer))
	rollsOut := map[string]bool{}
	for _, before := range owners {
		after := before.DeepCopy()
		s.Eventually(func(g Gomega) {
			g.Expect(s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(before), after)).To(Succeed())
			if after.GetKind() == "MachineDeployment" {
				g.Expect(after.GetLabels()).To(HaveKey(changedLabel))
			}
		}).Should(Succeed(), s.topologyProblem)
		rollsOut[before.GetLabels()[clusterv1.ClusterTopologyMachineDeploymentNameLabel]] = machineSource(before) != machineSource(after)
	}

	ours := map[string]bool{}
	for _, p := range predicted.Machines {
		if p.Group.Kind != "MachinePool" {
			ours[p.Group.Name] = p.Effect == "Replaced"
		}
	}
	s.t.Logf("Rollouts: %v", rollsOut)
	s.Expect(ours).To(Equal(rollsOut), "%+v", predicted.Machines)
}

// update writes the topology of the Cluster, or the spec of the ClusterClass, if it has changed.
func (s *scenario) update(older, newer []*object) {
	for i, o := range newer {
		path, value := "/spec", o.Object["spec"]
		if o.GetKind() == "Cluster" {
			path, value = "/spec/topology", child(o.Object, "spec", "topology")
		}
		if encode(o) != encode(older[i]) {
			patch := encode([]tree{{"op": "replace", "path": path, "value": value}})
			s.Expect(s.Client.Patch(s.t.Context(), o, client.RawPatch(types.JSONPatchType, []byte(patch)))).To(Succeed())
		}
	}
}

// machineSource returns the fields of a control plane or a MachineDeployment that its Machines are replaced for.
func machineSource(owner *object) string {
	var values []string
	for _, path := range []string{
		"spec.machineTemplate.infrastructureRef.name", "spec.machineTemplate.spec.infrastructureRef.name",
		"spec.template.spec.infrastructureRef.name", "spec.template.spec.bootstrap.configRef.name", "spec.template.spec.failureDomain",
	} {
		value, _, _ := unstructured.NestedString(owner.Object, strings.Split(path, ".")...)
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

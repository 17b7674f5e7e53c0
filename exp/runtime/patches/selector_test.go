package patches_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/patches"
)

func topologyRequest() *hooksv1.GeneratePatchesRequest {
	request := &hooksv1.GeneratePatchesRequest{}
	for _, item := range [][4]string{
		{"infrastructure", "Cluster", "spec.infrastructureRef", `{}`},
		{"control plane", "Cluster", "spec.controlPlaneRef", `{}`},
		{"machines", "KubeadmControlPlane", "spec.machineTemplate.spec.infrastructureRef", `{}`},
		{"v1beta1 machines", "OtherControlPlane", "spec.machineTemplate.infrastructureRef", `{}`},
		{"gpu", "MachineDeployment", "spec.template.spec.infrastructureRef", `{"machineDeployment":{"class":"gpu-linux"}}`},
		{"windows", "MachineDeployment", "spec.template.spec.bootstrap.configRef", `{"machineDeployment":{"class":"windows"}}`},
		{"pool", "MachinePool", "spec.template.spec.infrastructureRef", `{"machinePool":{"class":"gpu-linux"}}`},
	} {
		request.Items = append(request.Items, hooksv1.GeneratePatchesRequestItem{
			HolderReference: hooksv1.HolderReference{Name: item[0], Kind: item[1], FieldPath: item[2]},
			Object:          runtime.RawExtension{Raw: []byte(templateOf(`{}`))}, Variables: []hooksv1.Variable{variable("builtin", item[3])},
		})
	}
	return request
}

func TestSelectorsMatchByHolderAndClass(t *testing.T) {
	every := []string{"*"}
	for name, c := range map[string]struct {
		selectors []patches.Selector
		visited   []string
	}{
		"the infrastructure": {[]patches.Selector{{InfrastructureCluster: true}}, []string{"infrastructure"}},
		"the control plane":  {[]patches.Selector{{ControlPlane: true}}, []string{"control plane", "machines", "v1beta1 machines"}},
		"a class":            {[]patches.Selector{{MachineDeploymentClasses: []string{"gpu", "windows"}}}, []string{"windows"}},
		"a prefix":           {[]patches.Selector{{MachineDeploymentClasses: []string{"gpu-*"}}}, []string{"gpu"}},
		"a suffix":           {[]patches.Selector{{MachinePoolClasses: []string{"*-linux"}}}, []string{"pool"}},
		"all workers":        {[]patches.Selector{{MachineDeploymentClasses: every, MachinePoolClasses: every}}, []string{"gpu", "windows", "pool"}},
		"two selectors":      {[]patches.Selector{{ControlPlane: true, MachinePoolClasses: every}, {MachinePoolClasses: every}}, []string{"pool"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var visited []string
			visitor := patches.ForAnyKind(func(_ context.Context, _ *metav1.TypeMeta, item patches.Item) error {
				visited = append(visited, item.Holder.Name)
				return nil
			})
			for _, selector := range c.selectors {
				visitor = visitor.Select(selector)
			}
			g.Expect(patches.Generate(t.Context(), topologyRequest(), &hooksv1.GeneratePatchesResponse{}, visitor)).To(Succeed())
			g.Expect(visited).To(Equal(c.visited))
		})
	}
}

func TestSelectingHidesNoMistake(t *testing.T) {
	g := NewWithT(t)
	generate := func(visitors ...patches.Visitor) error {
		return patches.Generate(t.Context(), topologyRequest(), &hooksv1.GeneratePatchesResponse{}, visitors...)
	}
	visit := func(context.Context, *template, patches.Item) error { return nil }
	anyKind, older := patches.ForAnyKind(visit), patches.For(testKind.GroupKind().WithVersion("v1beta1"), visit)

	g.Expect(generate(anyKind.Select(patches.Selector{}))).To(MatchError(ContainSubstring("empty Selector")))
	g.Expect(generate(anyKind, older)).To(MatchError(ContainSubstring("this extension reads v1beta1")))
	g.Expect(generate(older.Select(patches.Selector{MachinePoolClasses: []string{"other"}}))).To(Succeed(), "it selects no template")
}

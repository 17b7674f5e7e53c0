package agreement

import (
	"cmp"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	upstreamhooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	upstreaminplace "sigs.k8s.io/cluster-api/internal/util/inplace"
	upstreampatch "sigs.k8s.io/cluster-api/internal/util/patch"
	"sigs.k8s.io/randfill"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
)

// Upstream's controllers do not export their comparison, so these tests call the two functions that it is made of.

func TestTheSameFieldsOfAMachineCauseARollout(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	for field := range reflect.TypeFor[clusterv1.MachineSpec]().Fields() {
		request := &hooksv1.CanUpdateMachineRequest{}
		current, desired := &request.Current.Machine.Spec, &request.Desired.Machine.Spec
		randfill.NewWithSeed(1).NilChance(0).Fill(reflect.ValueOf(desired).Elem().FieldByIndex(field.Index).Addr().Interface())
		g.Expect(desired).NotTo(Equal(current), field.Name)

		same := reflect.DeepEqual(upstreaminplace.CleanupMachineSpecForDiff(current), upstreaminplace.CleanupMachineSpecForDiff(desired))
		g.Expect(inplace.CompareMachine(request, &hooksv1.CanUpdateMachineResponse{})).To(HaveField("InPlace()", same), field.Name)
	}
}

func TestAnInPlacePatchHasTheSameResult(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	const template = `{"apiVersion":"example.com/v1","kind":"VMTemplate","metadata":{"name":"a"},"spec":{"b":1,"template":{"spec":{"c":[1],"d":1}}}}`
	for _, text := range []string{
		"merge ", "merge {}", `merge {"spec":{"template":{"spec":{"c":[2],"d":null}}}}`, `merge {"spec":{"b":2},"metadata":{"name":"b"}}`,
		`merge {"spec":{"template":{"spec":{"d":1.0}}}}`, `merge {"spec":{"template":null}}`, `merge {"kind":null}`, "merge [", "merge 1",
		"json ", "json []", `json [{"op":"add","path":"/spec/template/spec/c/-","value":2}]`, `json [{"op":"replace","path":"/spec/template/spec","value":{}}]`,
		`json [{"op":"remove","path":"/spec"}]`, `json [{"op":"remove","path":"/x"}]`, `json [{"op":"replace","path":"/spec/template/spec","value":null}]`,
		"json {}", "other {}", " {}",
	} {
		patchType, body, _ := strings.Cut(text, " ")
		patch := hooksv1.Patch{PatchType: cmp.Or(map[string]hooksv1.PatchType{"merge": hooksv1.JSONMergePatchType, "json": hooksv1.JSONPatchType}[patchType], hooksv1.PatchType(patchType)), Patch: []byte(body)}
		request := &hooksv1.CanUpdateMachineSetRequest{}
		request.Current.InfrastructureMachineTemplate.Raw = []byte(template)
		patched := runtime.RawExtension{Raw: []byte(template)}
		_, upstreamErr := upstreampatch.ApplyPatchToObject(t.Context(), &patched, *convert[upstreamhooks.Patch](t, patch), []string{"spec", "template", "spec"})
		request.Desired.InfrastructureMachineTemplate.Raw = patched.Raw

		comparison, err := inplace.CompareMachineSet(request, &hooksv1.CanUpdateMachineSetResponse{InfrastructureMachineTemplatePatch: patch})
		if upstreamErr != nil {
			g.Expect(err).To(HaveOccurred(), "%s: %v", text, upstreamErr)
			continue
		}
		g.Expect(comparison, err).To(HaveField("InPlace()", true), "%s: upstream gives %s", text, patched.Raw)
	}
}

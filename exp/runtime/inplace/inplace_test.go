package inplace_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
)

var configKind = schema.FromAPIVersionAndKind("example.com/v1", "Config")

type configSpec struct {
	Files []struct {
		Path    string `json:"path"`
		Content string `json:"content"`
	} `json:"files,omitempty"`
}

var copyFiles = inplace.For(configKind, func(_ context.Context, current, desired *configSpec) error {
	current.Files = desired.Files
	return nil
})

func config(kind, spec string) runtime.RawExtension {
	return runtime.RawExtension{Raw: []byte(`{"apiVersion":"example.com/v1","kind":"` + kind + `","spec":` + spec + `}`)}
}

func configRequest(current, desired runtime.RawExtension) *hooksv1.CanUpdateMachineRequest {
	return &hooksv1.CanUpdateMachineRequest{Current: hooksv1.MachineObjects{BootstrapConfig: current}, Desired: hooksv1.MachineObjects{BootstrapConfig: desired}}
}

func TestOneVisitorServesBothHooksAndClaimsOnlyWhatItKnows(t *testing.T) {
	const before = `{"files":[{"path":"/a","content":"1","mode":"0600"}],"user":"u"}`
	for name, c := range map[string]struct {
		current, desired string
		inPlace          bool
	}{
		"nothing changes":               {before, before, true},
		"a known field changes":         {before, strings.Replace(before, `"1"`, `"2"`, 1), true},
		"an element is added":           {before, strings.Replace(before, `[`, `[{"path":"/b","content":""},`, 1), true},
		"there was no spec":             {`null`, `{"files":[{"path":"/b","content":""}]}`, true},
		"an unknown field changes":      {before, strings.Replace(before, `"u"`, `"v"`, 1), false},
		"an element's unknown field":    {before, strings.Replace(before, `"1","mode":"0600"`, `"2","mode":"0777"`, 1), false},
		"a new element's unknown field": {`{}`, `{"files":[{"path":"/b","content":"","mode":"0777"}]}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			request, response := configRequest(config("Config", c.current), config("Config", c.desired)), &hooksv1.CanUpdateMachineResponse{}
			g.Expect(inplace.CanUpdateMachine(t.Context(), request, response, copyFiles)).To(Succeed())
			g.Expect(inplace.CompareMachine(request, response)).To(HaveField("InPlace()", c.inPlace))

			setRequest, setResponse := &hooksv1.CanUpdateMachineSetRequest{}, &hooksv1.CanUpdateMachineSetResponse{}
			setRequest.Current.InfrastructureMachineTemplate = config("ConfigTemplate", `{"template":{"spec":`+c.current+`}}`)
			setRequest.Desired.InfrastructureMachineTemplate = config("ConfigTemplate", `{"template":{"metadata":{"labels":{"a":"b"}},"spec":`+c.desired+`}}`)
			g.Expect(inplace.CanUpdateMachineSet(t.Context(), setRequest, setResponse, copyFiles)).To(Succeed())
			g.Expect(inplace.CompareMachineSet(setRequest, setResponse)).To(HaveField("InPlace()", c.inPlace))
		})
	}
}

func TestAnObjectThatAppearsOrChangesItsKindGetsNoPatch(t *testing.T) {
	g, desired := NewWithT(t), config("Config", `{"files":[{"path":"/a","content":""}]}`)
	for _, current := range []runtime.RawExtension{{}, config("Other", `{}`)} {
		request, response := configRequest(current, desired), &hooksv1.CanUpdateMachineResponse{}
		g.Expect(inplace.CanUpdateMachine(t.Context(), request, response, copyFiles)).To(Succeed())
		g.Expect(*response).To(BeZero())
		g.Expect(inplace.CompareMachine(request, response)).To(HaveField("InPlace()", false))
	}
}

func TestAnErrorLeavesNoPatches(t *testing.T) {
	refuse := func(context.Context, *configSpec, *configSpec) error { return errors.New("refused") }
	upgrade := inplace.For(clusterv1.GroupVersion.WithKind("Machine"), func(_ context.Context, current, _ *clusterv1.MachineSpec) error {
		current.Version = "v1.34.0"
		return nil
	})
	for cause, c := range map[string]struct {
		desired string
		visitor inplace.Visitor
	}{
		"bootstrapConfig: refused":                 {`{}`, inplace.For(configKind, refuse)},
		"decoding the desired spec":                {`{"files":1}`, copyFiles},
		"more than 50000 values":                   {"[" + strings.Repeat("0,", 50_000) + "0]", copyFiles},
		"it is at v1, and this extension reads v2": {`{}`, inplace.For(configKind.GroupKind().WithVersion("v2"), refuse)},
		"name the kind that is made from it":       {`{}`, inplace.For(configKind.GroupVersion().WithKind("ConfigTemplate"), refuse)},
		"a visitor has no kind":                    {`{}`, inplace.Visitor{}},
	} {
		g, response := NewWithT(t), &hooksv1.CanUpdateMachineResponse{BootstrapConfigPatch: hooksv1.Patch{Patch: []byte("stale")}}
		request := configRequest(config("Config", `{}`), config("Config", c.desired))
		g.Expect(inplace.CanUpdateMachine(t.Context(), request, response, upgrade, c.visitor)).To(MatchError(ContainSubstring(cause)))
		g.Expect(*response).To(BeZero())
	}
}

// The package test/peer/agreement compares the verdicts with upstream's.
func TestAComparisonShowsWhatCounts(t *testing.T) {
	g, request := NewWithT(t), &hooksv1.CanUpdateMachineRequest{}
	request.Current.Machine.Spec = clusterv1.MachineSpec{Version: "v1.33.0", ProviderID: "a"}
	request.Desired.Machine.Spec = clusterv1.MachineSpec{Version: "v1.34.0", FailureDomain: "b", MinReadySeconds: new(int32(1))}
	unchanged := request.DeepCopy()
	compare := func(patch string) (inplace.Comparison, error) {
		return inplace.CompareMachine(request, &hooksv1.CanUpdateMachineResponse{MachinePatch: hooksv1.Patch{PatchType: hooksv1.JSONMergePatchType, Patch: []byte(patch)}})
	}

	g.Expect(compare(`{"metadata":{"name":"n"},"spec":{"version":"v1.34.0"},"status":{}}`)).To(HaveField("Objects", ConsistOf(inplace.Object{
		Field: "machine", Current: []byte(`{"spec":{"version":"v1.33.0"}}`), Patched: []byte(`{"spec":{"version":"v1.34.0"}}`),
		Desired: []byte(`{"spec":{"failureDomain":"b","version":"v1.34.0"}}`), Differences: []string{"/spec/failureDomain"}, Ignored: []string{"/metadata"},
	})))
	g.Expect(request).To(Equal(unchanged))

	comparison, err := compare(`{"spec":{"version":1}}`)
	g.Expect(err).To(MatchError(ContainSubstring("the patch for the current machine does not apply")))
	g.Expect(comparison.InPlace()).To(BeFalse())
}

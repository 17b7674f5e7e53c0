package conformance

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/templatepatch"
)

// patched is an object after an answer's patch.
type patched struct {
	name  string
	value jsondiff.Value
}

// checkPatches reports whether the hook answers with patches. It compares what they do, not their bytes:
// stock's own helper lists a patch's operations in any order.
func checkPatches(s scope, request hooks.Request, responses [2]hooks.Response) bool {
	var results [2][]patched
	for i, response := range responses {
		switch r := response.(type) {
		case *hooksv1.GeneratePatchesResponse:
			results[i] = applyToTemplates(s, request.(*hooksv1.GeneratePatchesRequest), r)
		case *hooksv1.CanUpdateMachineResponse:
			current := request.(*hooksv1.CanUpdateMachineRequest).Current
			results[i] = []patched{
				apply(s, "machine", runtime.RawExtension{Object: &current.Machine}, r.MachinePatch),
				apply(s, "infrastructureMachine", current.InfrastructureMachine, r.InfrastructureMachinePatch),
				apply(s, "bootstrapConfig", current.BootstrapConfig, r.BootstrapConfigPatch),
			}
		case *hooksv1.CanUpdateMachineSetResponse:
			current := request.(*hooksv1.CanUpdateMachineSetRequest).Current
			results[i] = []patched{
				apply(s, "machineSet", runtime.RawExtension{Object: &current.MachineSet}, r.MachineSetPatch),
				apply(s, "infrastructureMachineTemplate", current.InfrastructureMachineTemplate, r.InfrastructureMachineTemplatePatch),
				apply(s, "bootstrapConfigTemplate", current.BootstrapConfigTemplate, r.BootstrapConfigTemplatePatch),
			}
		default:
			return false
		}
	}
	for i, first := range results[0] {
		if paths := jsondiff.Paths(first.value, results[1][i].value); len(paths) > 0 {
			s.add(unstablePatch, "equal requests got patches for %s that differ at %s", first.name, paths[0])
		}
	}
	return true
}

func applyToTemplates(s scope, request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse) []patched {
	if len(response.Items) == 0 {
		s.add(noPatches, "it patches none of the templates, so no patch was checked")
	}
	templates, err := templatepatch.ApplyAll(request, response)
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			s.add(patchFails, "%v", each)
		}
	}
	results := make([]patched, len(templates))
	for i, t := range templates {
		if len(t.Dropped) > 0 {
			s.add(patchDropped, "stock Cluster API drops what its patch for %s does to %s", t.Name, strings.Join(t.Dropped, ", "))
		}
		results[i] = patched{name: t.Name, value: t.After}
	}
	return results
}

func apply(s scope, name string, object runtime.RawExtension, patch hooksv1.Patch) patched {
	document, err := json.Marshal(object)
	if err == nil && (patch.PatchType != "" || len(patch.Patch) > 0) {
		document, err = templatepatch.Apply(document, patch)
	}
	result := patched{name: name}
	if err == nil {
		result.value, err = jsondiff.Decode(document)
	}
	if err != nil {
		s.add(patchFails, "the patch for the current %s does not apply: %v", name, err)
	}
	return result
}

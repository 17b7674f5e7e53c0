package conformance

import (
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/inplace"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

// patched is an object after the patch in a response was applied.
type patched struct {
	name  string
	value jsondiff.Value
}

// checkPatches checks the patches in two responses, and returns false if the hook has none. It compares their results
// and not their bytes, because upstream Cluster API's helper lists a patch's operations in any order.
func checkPatches(s scope, request render.Request, responses [2]hooks.Response) bool {
	var results [2][]patched
	for i, response := range responses {
		switch r := response.(type) {
		case *hooksv1.GeneratePatchesResponse:
			results[i] = applyToTemplates(s, request, r)
		case *hooksv1.CanUpdateMachineResponse:
			comparison, err := inplace.CompareMachine(request.Request.(*hooksv1.CanUpdateMachineRequest), r)
			results[i] = patchedInPlace(s, comparison, err)
		case *hooksv1.CanUpdateMachineSetResponse:
			comparison, err := inplace.CompareMachineSet(request.Request.(*hooksv1.CanUpdateMachineSetRequest), r)
			results[i] = patchedInPlace(s, comparison, err)
		default:
			return false
		}
	}
	for i, first := range results[0][:min(len(results[0]), len(results[1]))] {
		if paths := jsondiff.Paths(first.value, results[1][i].value); len(paths) > 0 {
			s.add(unstablePatch, "equal requests got patches for %s that differ at %s", first.name, paths[0])
		}
	}
	return true
}

func applyToTemplates(s scope, request render.Request, response *hooksv1.GeneratePatchesResponse) []patched {
	templates, err := templatepatch.ApplyAll(request.Request.(*hooksv1.GeneratePatchesRequest), response, request.Managed...)
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			s.add(patchFails, "%v", each)
		}
	}
	// An item proves nothing, because upstream's helper returns an empty patch for a template that is left alone.
	if err == nil && !slices.ContainsFunc(templates, templatepatch.Template.IsPatched) {
		s.add(noPatches, "it patches none of the templates, so no patch was checked")
	}
	results := make([]patched, len(templates))
	for i, t := range templates {
		if len(t.Dropped) > 0 {
			s.add(patchDropped, "upstream Cluster API ignores the changes to %s in the patch for %s", strings.Join(t.Dropped, ", "), t.Name)
		}
		results[i] = patched{name: t.Name, value: t.After}
	}
	return results
}

func patchedInPlace(s scope, comparison inplace.Comparison, err error) []patched {
	if err != nil {
		s.add(patchFails, "%v", err)
	}
	results := make([]patched, len(comparison.Objects))
	for i, object := range comparison.Objects {
		if len(object.Ignored) > 0 {
			s.add(patchDropped.withFix("Change only spec, and of a MachineSet or a template only spec.template.spec."),
				"upstream Cluster API ignores the changes to %s in the patch for the current %s", strings.Join(object.Ignored, ", "), object.Field)
		}
		results[i].name = object.Field
		results[i].value, _ = jsondiff.Decode(object.Patched) // It is valid JSON.
	}
	return results
}

package call

import (
	"fmt"
	"strings"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render"
	"github.com/capi-runtime/runtime-sdk/internal/cli/yamldiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

// template is what a handler of GeneratePatches does to one template.
type template struct {
	Name    string         `json:"name"`
	Diff    string         `json:"diff,omitempty"`
	Dropped []string       `json:"dropped,omitempty"`
	Patched jsondiff.Value `json:"patched"`
}

func patchTemplates(handler string, request render.Request, response *hooksv1.GeneratePatchesResponse) ([]template, error) {
	patched, err := templatepatch.ApplyAll(request.Request.(*hooksv1.GeneratePatchesRequest), response, request.Managed...)
	if err != nil {
		return nil, err
	}
	templates := make([]template, len(patched))
	for i, t := range patched {
		templates[i] = template{Name: t.Name, Diff: yamldiff.Unified(t.Name, "patched by "+handler, t.Before, t.After), Dropped: t.Dropped, Patched: t.After}
	}
	return templates, nil
}

func printTemplates(out *strings.Builder, handler string, templates []template) {
	changed := 0
	for _, t := range templates {
		if t.Diff != "" {
			changed++
			fmt.Fprintf(out, "\n%s", t.Diff)
		}
		if len(t.Dropped) > 0 {
			fmt.Fprintf(out, "\nWarning: Cluster API drops the change of %s to %s: %s\n", handler, clean(t.Name), clean(strings.Join(t.Dropped, ", ")))
		}
	}
	fmt.Fprintf(out, "\n%s changes %d of %d templates.\n", handler, changed, len(templates))
}

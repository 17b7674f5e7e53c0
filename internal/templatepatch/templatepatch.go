// Package templatepatch applies an extension's patches, and knows which changes stock Cluster API keeps.
package templatepatch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
)

const (
	// maxCopiedBytes is about the largest object that etcd stores: a few copy operations could otherwise fill the memory.
	maxCopiedBytes = 2 << 20
	// maxPatchesPerTemplate bounds the work, as each patch reads the whole template again.
	maxPatchesPerTemplate = 16
)

// Carried says in words what stock keeps of a patched template.
const Carried = "spec.template.spec, and the labels and annotations of metadata and spec.template.metadata"

var (
	carriedPaths = []string{
		"metadata.labels", "metadata.annotations",
		"spec.template.metadata.labels", "spec.template.metadata.annotations", "spec.template.spec",
	}
	// managedPaths of a control plane come from the Cluster's topology, whatever a patch says.
	managedPaths = []string{"spec.template.spec.version", "spec.template.spec.replicas"}
)

// Template is an item of a request, and what the patches made of it.
type Template struct {
	// Name tells it from the other items, for people.
	Name string
	// Before is the template as it was sent, and After as the caller would use it.
	Before, After jsondiff.Value
	// Dropped lists the changes that are left out of After, because stock would not keep them.
	Dropped []string
}

// ApplyAll returns every template of the request, in order. The error joins those of all patches.
func ApplyAll(request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse) ([]Template, error) {
	patches := map[types.UID][]hooksv1.Patch{}
	for _, item := range response.Items {
		patches[item.UID] = append(patches[item.UID], hooksv1.Patch{PatchType: item.PatchType, Patch: item.Patch})
	}
	var errs []error
	templates := make([]Template, len(request.Items))
	for i, item := range request.Items {
		var err error
		if templates[i], err = applyTo(item, patches[item.UID]); err != nil {
			errs = append(errs, fmt.Errorf("the patch for %s does not apply: %w", templates[i].Name, err))
		}
		delete(patches, item.UID)
	}
	if len(patches) > 0 {
		errs = append(errs, fmt.Errorf("a patch has the uid %.64q, which no item of the request has", slices.Min(slices.Collect(maps.Keys(patches)))))
	}
	return templates, errors.Join(errs...)
}

func applyTo(item hooksv1.GeneratePatchesRequestItem, patches []hooksv1.Patch) (Template, error) {
	before, err := jsondiff.Decode(item.Object.Raw)
	t := Template{Name: Name(before, item.HolderReference), Before: before, After: before}
	if err != nil || len(patches) == 0 {
		return t, err
	}
	if len(patches) > maxPatchesPerTemplate {
		return t, fmt.Errorf("there are %d patches for it, more than %d", len(patches), maxPatchesPerTemplate)
	}
	document := item.Object.Raw
	for _, patch := range patches {
		if document, err = Apply(document, patch); err != nil {
			return t, err
		}
	}
	patched, err := jsondiff.Decode(document)
	if err == nil {
		t.After, t.Dropped = Keep(before, patched, item.HolderReference)
	}
	return t, err
}

// Apply applies one patch to any document.
func Apply(document []byte, patch hooksv1.Patch) ([]byte, error) {
	switch patch.PatchType {
	case hooksv1.JSONMergePatchType:
		return jsonpatch.MergePatch(document, patch.Patch)
	case hooksv1.JSONPatchType:
		operations, err := jsonpatch.DecodePatch(patch.Patch)
		if err != nil {
			return nil, fmt.Errorf("it is not a list of JSON Patch operations: %w", err)
		}
		options := jsonpatch.NewApplyOptions()
		options.AccumulatedCopySizeLimit = maxCopiedBytes
		return operations.ApplyWithOptions(document, options)
	}
	return nil, fmt.Errorf("patchType is %.40q, neither %s nor %s", patch.PatchType, hooksv1.JSONPatchType, hooksv1.JSONMergePatchType)
}

// Keep returns before with the changes of patched that stock keeps, and the paths of the other changes.
func Keep(before, patched jsondiff.Value, holder hooksv1.HolderReference) (kept jsondiff.Value, dropped []string) {
	kept = before
	for _, path := range carriedPaths {
		kept = with(kept, strings.Split(path, "."), at(patched, path))
	}
	if holder.FieldPath == "spec.controlPlaneRef" {
		for _, path := range managedPaths {
			kept = with(kept, strings.Split(path, "."), at(before, path))
		}
	}
	return kept, jsondiff.Paths(withoutEmpty(kept), withoutEmpty(patched))
}

// Name describes a template by its kind, its name and where it is used.
func Name(template jsondiff.Value, holder hooksv1.HolderReference) string {
	kind, _ := at(template, "kind").(string)
	name, _ := at(template, "metadata.name").(string)
	return fmt.Sprintf("%s %s (%s of %s %s)", kind, name, holder.FieldPath, holder.Kind, holder.Name)
}

func at(value jsondiff.Value, path string) jsondiff.Value {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(jsondiff.Object)
		value = object[name]
	}
	return value
}

// with returns a copy of root that has value at path, or nothing there if value is nil.
func with(root jsondiff.Value, path []string, value jsondiff.Value) jsondiff.Value {
	if len(path) == 0 {
		return value
	}
	object, isObject := root.(jsondiff.Object)
	if !isObject && value == nil {
		return root
	}
	changed := jsondiff.Object{}
	maps.Copy(changed, object)
	if child := with(object[path[0]], path[1:], value); child != nil {
		changed[path[0]] = child
	} else {
		delete(changed, path[0])
	}
	return changed
}

// withoutEmpty takes out nulls and empty objects, such as the creationTimestamp that Go types add: losing them loses nothing.
func withoutEmpty(value jsondiff.Value) jsondiff.Value {
	object, ok := value.(jsondiff.Object)
	if !ok {
		return value
	}
	pruned := jsondiff.Object{}
	for name, child := range object {
		child = withoutEmpty(child)
		if members, isObject := child.(jsondiff.Object); child != nil && (!isObject || len(members) > 0) {
			pruned[name] = child
		}
	}
	return pruned
}

package patches

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/patch/typededit"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// maxValues limits the JSON values in a template that is visited, and in a variable that this package takes apart.
const maxValues = typededit.MaxValues

// Generate visits the templates of request, and sets the items of response to a patch for each that changed.
// The visitors of a template run in order, each on the result of the last. Templates with no visitor are left alone.
//
// It is an error if a kind arrives at a version that no visitor reads, or if a visitor makes a change that
// Cluster API would drop: it keeps spec.template.spec, labels and annotations. So is a visited template with
// more than 50,000 JSON values. After an error, response has no items.
func Generate(ctx context.Context, request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse, visitors ...Visitor) error {
	response.Items = nil
	var items []hooksv1.GeneratePatchesResponseItem
	for _, item := range request.Items {
		operations, err := walk(ctx, item.Object, item.HolderReference, request.Variables, item.Variables, visitors)
		if err != nil {
			return err
		}
		if len(operations) == 0 {
			continue
		}
		patch, err := json.Marshal(operations)
		if err != nil {
			return err
		}
		items = append(items, hooksv1.GeneratePatchesResponseItem{UID: item.UID, PatchType: hooksv1.JSONPatchType, Patch: patch})
	}
	response.Items = items
	return nil
}

// Validate visits the templates of request as Generate does, and returns the errors of all of them.
// Visitors must not change the templates.
func Validate(ctx context.Context, request *hooksv1.ValidateTopologyRequest, visitors ...Visitor) error {
	var errs []error
	for _, item := range request.Items {
		operations, err := walk(ctx, item.Object, item.HolderReference, request.Variables, item.Variables, visitors)
		if len(operations) > 0 {
			err = fmt.Errorf("a visitor changed %s, and ValidateTopology cannot patch", operations[0].Path)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Apply returns the templates of request, in order, after the patches of response. It is for tests.
// A patch that does not apply, or that makes a change which Cluster API would drop, is an error.
func Apply(request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse) ([]runtime.RawExtension, error) {
	templates, err := templatepatch.ApplyAll(request, response)
	if err != nil {
		return nil, err
	}
	patched := make([]runtime.RawExtension, len(templates))
	for i, template := range templates {
		if len(template.Dropped) > 0 {
			return nil, fmt.Errorf("%s: %w", template.Name, droppedError(template.Dropped))
		}
		if patched[i].Raw, err = json.Marshal(template.After); err != nil {
			return nil, err
		}
	}
	return patched, nil
}

func walk(ctx context.Context, object runtime.RawExtension, holder hooksv1.HolderReference, shared, own []hooksv1.Variable, visitors []Visitor) (operations []jsondiff.Operation, err error) {
	var original jsondiff.Value
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", templatepatch.Name(original, holder), err)
		}
	}()
	raw, err := object.MarshalJSON() // A test may have set Object instead of Raw.
	if err != nil {
		return nil, err
	}
	kind, err := kindOf(raw)
	if err == nil {
		visitors, err = visitorsOf(kind, visitors)
	}
	if err == nil && len(visitors) == 0 {
		return nil, nil
	}
	if err := jsoncodec.CheckValueCount(raw, maxValues); err != nil {
		return nil, err
	}
	original, _ = jsondiff.Decode(raw) // kindOf has already returned any error.
	if err != nil {
		return nil, err
	}
	item, err := newItem(holder, shared, own)
	if err != nil {
		return nil, err
	}
	if visitors, err = visitorsFor(kind, item, visitors); err != nil || len(visitors) == 0 {
		return nil, err
	}
	var patched jsondiff.Value
	for _, visitor := range visitors {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if patched, err = visitor.visit(ctx, raw, item); err != nil {
			return nil, err
		}
		if raw, err = json.Marshal(patched); err != nil {
			return nil, err
		}
	}
	patched = templatepatch.EmptyRemoved(original, patched)
	if _, dropped := templatepatch.Keep(original, patched, holder, templatepatch.ManagedFields(own)...); len(dropped) > 0 {
		return nil, droppedError(dropped)
	}
	return jsondiff.Patch(original, patched), nil
}

func kindOf(template []byte) (schema.GroupVersionKind, error) {
	var meta metav1.TypeMeta
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(template, &meta); err != nil {
		return schema.GroupVersionKind{}, fmt.Errorf("decoding it: %w", err)
	}
	kind := meta.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		return kind, errors.New("it lacks an apiVersion or a kind")
	}
	return kind, nil
}

func droppedError(paths []string) error {
	return fmt.Errorf("the change to %s would be dropped: Cluster API keeps %s, and sets a control plane's version and replicas itself",
		strings.Join(paths, ", "), templatepatch.KeptFields)
}

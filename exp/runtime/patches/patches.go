package patches

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/templatepatch"
)

// Item is what a request says of one template.
type Item struct {
	// Holder says where the template is used. One template can be in a request several times.
	Holder hooksv1.HolderReference
	// Variables are the request's, overlaid with the item's.
	Variables Variables
	// Builtins describe the Cluster, and the control plane or the workers that the template is for.
	Builtins Builtins
}

// Visitor handles the templates of one kind at one version. Make one with For.
type Visitor struct {
	kind  schema.GroupVersionKind
	visit func(ctx context.Context, template []byte, item Item) (jsondiff.Value, error)
}

// For has visit called with each template of a kind, decoded into a T.
//
// Changes to lists keep the fields that T lacks, too. An element counts as the same one if it is unchanged, or has
// the same name, path or key, or else the same position. Where none of these tells, losing a field is an error.
func For[T any](kind schema.GroupVersionKind, visit func(ctx context.Context, template *T, item Item) error) Visitor {
	return Visitor{kind: kind, visit: func(ctx context.Context, raw []byte, item Item) (jsondiff.Value, error) {
		template := new(T)
		if err := kubejson.UnmarshalCaseSensitivePreserveInts(raw, template); err != nil {
			return nil, fmt.Errorf("decoding it: %w", err)
		}
		original, originalErr := jsondiff.Decode(raw)
		before, beforeErr := jsondiff.Of(template)
		if err := errors.Join(originalErr, beforeErr); err != nil {
			return nil, err
		}
		if err := visit(ctx, template, item); err != nil {
			return nil, err
		}
		after, err := jsondiff.Of(template)
		if err != nil {
			return nil, err
		}
		return graft(reflect.TypeFor[T](), original, before, after)
	}}
}

// Generate visits the templates of request, and sets the items of response to a patch for each that changed.
// Visitors of one kind run in order, each on the result of the last. Kinds with no visitor are left alone.
//
// It is an error if a kind arrives at a version that no visitor reads, or if a visitor makes a change that
// Cluster API would drop: it keeps spec.template.spec, labels and annotations. After an error, response has no items.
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

// Validate visits the templates of request as Generate does, and returns the errors of them all. Visitors must not change them.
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

// Apply returns the templates of request, in order, as the patches of response leave them. It is for tests.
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
	raw, err := object.MarshalJSON() // a test may have set Object in place of Raw
	if err != nil {
		return nil, err
	}
	if visitors, err = visitorsOf(raw, visitors); err == nil && len(visitors) == 0 {
		return nil, nil
	}
	original, _ = jsondiff.Decode(raw) // visitorsOf has said what is wrong with it
	if err != nil {
		return nil, err
	}
	item, err := newItem(holder, shared, own)
	if err != nil {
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
	if _, dropped := templatepatch.Keep(original, patched, holder); len(dropped) > 0 {
		return nil, droppedError(dropped)
	}
	return jsondiff.Patch(original, patched), nil
}

func newItem(holder hooksv1.HolderReference, shared, own []hooksv1.Variable) (Item, error) {
	variables, err := MergeVariables(shared, own)
	if err != nil {
		return Item{}, err
	}
	builtins, _, err := Get[Builtins](variables, builtinVariable)
	return Item{Holder: holder, Variables: variables, Builtins: builtins}, err
}

func visitorsOf(template []byte, all []Visitor) ([]Visitor, error) {
	var meta metav1.TypeMeta
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(template, &meta); err != nil {
		return nil, fmt.Errorf("decoding it: %w", err)
	}
	kind := meta.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		return nil, errors.New("it lacks an apiVersion or a kind")
	}
	var matching []Visitor
	var otherVersion string
	for _, visitor := range all {
		switch {
		case visitor.kind.Kind == "" || visitor.kind.Version == "":
			return nil, errors.New("a visitor has no kind or no version")
		case visitor.kind == kind:
			matching = append(matching, visitor)
		case visitor.kind.GroupKind() == kind.GroupKind():
			otherVersion = visitor.kind.Version
		}
	}
	// Skipping it would take the patch away from a whole fleet on the day that its ClusterClass moves on.
	if len(matching) == 0 && otherVersion != "" {
		return nil, fmt.Errorf("it is at %s, and this extension reads %s: add a visitor for that version", kind.Version, otherVersion)
	}
	return matching, nil
}

func droppedError(paths []string) error {
	return fmt.Errorf("the change to %s would be dropped: Cluster API keeps %s, and sets a control plane's version and replicas itself",
		strings.Join(paths, ", "), templatepatch.Carried)
}

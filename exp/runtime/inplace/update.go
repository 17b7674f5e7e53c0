package inplace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "sigs.k8s.io/json"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/typededit"
)

// Visitor knows which changes to one kind of object an extension can make in place. Make one with For.
type Visitor struct {
	kind  schema.GroupVersionKind
	visit func(ctx context.Context, current, desired []byte) (jsondiff.Value, error)
}

// For returns a Visitor that calls visit with the current and the desired spec of an object, each decoded into a Spec.
// visit copies the fields that the extension can change in place from desired to current.
//
// kind is Machine, or the kind of an infrastructure machine or a bootstrap config, such as KubeadmConfig. In a request of
// CanUpdateMachineSet, visit gets spec.template.spec of the MachineSet or of the kind's template.
//
// Spec needs only the fields that visit uses. The others stay as they are, so Machines are replaced if one of them
// differs. That includes the fields of a list's elements, which are matched as patches.For describes.
func For[Spec any](kind schema.GroupVersionKind, visit func(ctx context.Context, current, desired *Spec) error) Visitor {
	return Visitor{kind: kind, visit: func(ctx context.Context, current, desired []byte) (jsondiff.Value, error) {
		desiredSpec := new(Spec)
		if err := kubejson.UnmarshalCaseSensitivePreserveInts(desired, desiredSpec); err != nil {
			return nil, fmt.Errorf("decoding the desired spec: %w", err)
		}
		return typededit.Edit(current, func(currentSpec *Spec) error { return visit(ctx, currentSpec, desiredSpec) })
	}}
}

// CanUpdateMachine visits the objects of request, and sets a patch in response for each that changed.
// The visitors of an object run in order. An object that has no visitor, or whose kind changes, gets no patch.
//
// It is an error if a kind arrives at a version that no visitor reads, or if an object has more than 50,000 JSON values.
// After an error, response has no patches.
func CanUpdateMachine(ctx context.Context, request *hooksv1.CanUpdateMachineRequest, response *hooksv1.CanUpdateMachineResponse, visitors ...Visitor) error {
	return setPatches(ctx, machinePairs(request, response), visitors)
}

// CanUpdateMachineSet is like CanUpdateMachine, for a MachineSet and its templates.
func CanUpdateMachineSet(ctx context.Context, request *hooksv1.CanUpdateMachineSetRequest, response *hooksv1.CanUpdateMachineSetResponse, visitors ...Visitor) error {
	return setPatches(ctx, machineSetPairs(request, response), visitors)
}

func setPatches(ctx context.Context, pairs []pair, visitors []Visitor) error {
	for _, p := range pairs {
		*p.patch = hooksv1.Patch{}
	}
	for _, visitor := range visitors {
		if kind := visitor.kind; kind.Kind == "" || kind.Version == "" {
			return errors.New("a visitor has no kind or no version")
		} else if kind.Kind == "MachineSet" || strings.HasSuffix(kind.Kind, "Template") {
			return fmt.Errorf("a visitor is for %s: name the kind that is made from it, which serves both hooks", kind.Kind)
		}
	}
	patches := make([]hooksv1.Patch, len(pairs))
	for i, p := range pairs {
		var err error
		if patches[i], err = p.visit(ctx, visitors); err != nil {
			return fmt.Errorf("%s: %w", p.field, err)
		}
	}
	for i, p := range pairs {
		*p.patch = patches[i]
	}
	return nil
}

func (p pair) visit(ctx context.Context, all []Visitor) (hooksv1.Patch, error) {
	current, desired, err := p.decode()
	if err != nil || p.kindOf(current) != p.kindOf(desired) {
		return hooksv1.Patch{}, err
	}
	visitors, err := visitorsOf(p.kindOf(current), all)
	if err != nil {
		return hooksv1.Patch{}, err
	}
	spec := p.specOf(current)
	for _, visitor := range visitors {
		if err := ctx.Err(); err != nil {
			return hooksv1.Patch{}, err
		}
		if spec, err = visitor.visit(ctx, encode(spec), encode(p.specOf(desired))); err != nil {
			return hooksv1.Patch{}, err
		}
	}
	operations := jsondiff.Patch(current, p.withSpec(current, spec))
	if len(operations) == 0 {
		return hooksv1.Patch{}, nil
	}
	patch, err := json.Marshal(operations)
	return hooksv1.Patch{PatchType: hooksv1.JSONPatchType, Patch: patch}, err
}

func visitorsOf(kind schema.GroupVersionKind, all []Visitor) ([]Visitor, error) {
	matching := slices.DeleteFunc(slices.Clone(all), func(v Visitor) bool { return v.kind != kind })
	other := slices.IndexFunc(all, func(v Visitor) bool { return v.kind.GroupKind() == kind.GroupKind() })
	// Skipping the object would replace Machines that used to be updated in place, as soon as its provider is upgraded.
	if len(matching) == 0 && other >= 0 {
		return nil, fmt.Errorf("it is at %s, and this extension reads %s: add a visitor for that version", kind.Version, all[other].kind.Version)
	}
	return matching, nil
}

func encode(value jsondiff.Value) []byte {
	data, _ := json.Marshal(value) // The value came from JSON, so it can be encoded.
	return data
}

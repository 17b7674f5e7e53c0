package inplace

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
)

// Comparison is the result of applying the patches of a response to the current objects.
type Comparison struct {
	// Objects has an entry for each object that the request has in either state.
	Objects []Object
}

// InPlace reports whether the patches cover every difference. If they do not, Machines are replaced.
func (c Comparison) InPlace() bool {
	return len(c.Objects) > 0 && !slices.ContainsFunc(c.Objects, func(o Object) bool { return len(o.Differences) > 0 })
}

// Object compares one object of a request.
type Object struct {
	// Field is the name of the object in the request, such as bootstrapConfig.
	Field string
	// Current, Patched and Desired hold the part of the object that is compared, at its usual path: spec, or else
	// spec.template.spec. Of a Machine's spec they have only version and failureDomain, because no other field causes
	// a rollout. They are null if the request lacks the object.
	Current, Patched, Desired json.RawMessage
	// Differences are the places where Patched is not Desired, as JSON pointers.
	Differences []string
	// Ignored are the changes of the patch that were left out because they are outside the spec, as JSON pointers.
	Ignored []string
}

// CompareMachine applies the patches of response to the current objects of request, and compares them with the desired ones.
// It changes neither argument. A patch that does not apply is an error.
func CompareMachine(request *hooksv1.CanUpdateMachineRequest, response *hooksv1.CanUpdateMachineResponse) (Comparison, error) {
	return compareAll(machinePairs(request, response))
}

// CompareMachineSet is like CompareMachine, for a MachineSet and its templates.
func CompareMachineSet(request *hooksv1.CanUpdateMachineSetRequest, response *hooksv1.CanUpdateMachineSetResponse) (Comparison, error) {
	return compareAll(machineSetPairs(request, response))
}

func compareAll(pairs []pair) (Comparison, error) {
	var comparison Comparison
	for _, p := range pairs {
		current, desired, err := p.decode()
		if err != nil {
			return Comparison{}, fmt.Errorf("%s: %w", p.field, err)
		}
		if current == nil && desired == nil {
			continue
		}
		object, err := p.compare(current, desired)
		if err != nil {
			return Comparison{}, fmt.Errorf("the patch for the current %s does not apply: %w", p.field, err)
		}
		comparison.Objects = append(comparison.Objects, object)
	}
	return comparison, nil
}

func (p pair) compare(current, desired jsondiff.Object) (Object, error) {
	patched, ignored, err := p.apply(current)
	if err != nil {
		return Object{}, err
	}
	var parts [3]jsondiff.Value
	for i, object := range []jsondiff.Object{current, patched, desired} {
		if parts[i], err = p.comparedPart(object); err != nil {
			return Object{}, err
		}
	}
	return Object{
		Field: p.field, Current: encode(parts[0]), Patched: encode(parts[1]), Desired: encode(parts[2]),
		Differences: jsondiff.Paths(parts[1], parts[2]), Ignored: ignored,
	}, nil
}

// apply returns current with the spec that the patch gives it, and the other changes of the patch.
func (p pair) apply(current jsondiff.Object) (kept jsondiff.Object, ignored []string, err error) {
	if current == nil || len(p.patch.Patch) == 0 && (p.patch.PatchType == "" || p.patch.PatchType == hooksv1.JSONMergePatchType) {
		return current, nil, nil
	}
	document, err := templatepatch.Apply(encode(current), *p.patch)
	if err != nil {
		return nil, nil, err
	}
	patched, err := decodeObject(document)
	if err != nil {
		return nil, nil, err
	}
	if jsontree.StringAt(patched, "kind") == "" && current["kind"] != nil {
		return nil, nil, errors.New("it removes the object's kind")
	}
	kept = current
	// Cluster API ignores a patch that removes the spec, but not one that sets it to null.
	if spec, found, _ := unstructured.NestedFieldNoCopy(patched, strings.Split(p.specPath, ".")...); found {
		kept = p.withSpec(current, spec).(jsondiff.Object)
	}
	return kept, jsondiff.Paths(jsontree.WithoutEmpty(kept), jsontree.WithoutEmpty(patched)), nil
}

func (p pair) comparedPart(object jsondiff.Object) (jsondiff.Value, error) {
	if object == nil {
		return nil, nil
	}
	spec := p.specOf(object)
	if p.isMachine {
		var machine clusterv1.MachineSpec
		err := json.Unmarshal(encode(spec), &machine)
		if err == nil {
			spec, err = jsondiff.Of(clusterv1.MachineSpec{Version: machine.Version, FailureDomain: machine.FailureDomain})
		}
		if err != nil {
			return nil, err
		}
	}
	return p.withSpec(jsondiff.Object{}, spec), nil
}

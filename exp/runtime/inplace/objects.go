package inplace

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/patch/typededit"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

const (
	objectSpec   = "spec"
	templateSpec = "spec.template.spec"
)

// pair is one object of a request in its two states, with the field of the response that holds its patch.
type pair struct {
	// field is the name of the object in the request.
	field            string
	current, desired runtime.RawExtension
	// specPath leads to the only part of the object that can be patched, and that is compared.
	specPath string
	// isMachine is true if that part is a MachineSpec.
	isMachine bool
	patch     *hooksv1.Patch
}

func machinePairs(request *hooksv1.CanUpdateMachineRequest, response *hooksv1.CanUpdateMachineResponse) []pair {
	current, desired := &request.Current, &request.Desired
	return []pair{
		{"machine", runtime.RawExtension{Object: &current.Machine}, runtime.RawExtension{Object: &desired.Machine}, objectSpec, true, &response.MachinePatch},
		{"infrastructureMachine", current.InfrastructureMachine, desired.InfrastructureMachine, objectSpec, false, &response.InfrastructureMachinePatch},
		{"bootstrapConfig", current.BootstrapConfig, desired.BootstrapConfig, objectSpec, false, &response.BootstrapConfigPatch},
	}
}

func machineSetPairs(request *hooksv1.CanUpdateMachineSetRequest, response *hooksv1.CanUpdateMachineSetResponse) []pair {
	current, desired := &request.Current, &request.Desired
	return []pair{
		{"machineSet", runtime.RawExtension{Object: &current.MachineSet}, runtime.RawExtension{Object: &desired.MachineSet}, templateSpec, true, &response.MachineSetPatch},
		{"infrastructureMachineTemplate", current.InfrastructureMachineTemplate, desired.InfrastructureMachineTemplate, templateSpec, false, &response.InfrastructureMachineTemplatePatch},
		{"bootstrapConfigTemplate", current.BootstrapConfigTemplate, desired.BootstrapConfigTemplate, templateSpec, false, &response.BootstrapConfigTemplatePatch},
	}
}

// decode returns the two objects. One that the request lacks is nil.
func (p pair) decode() (current, desired jsondiff.Object, err error) {
	currentRaw, currentErr := p.current.MarshalJSON()
	desiredRaw, desiredErr := p.desired.MarshalJSON()
	if err := cmp.Or(currentErr, desiredErr); err != nil {
		return nil, nil, err
	}
	current, currentErr = decodeObject(currentRaw)
	desired, desiredErr = decodeObject(desiredRaw)
	return current, desired, cmp.Or(currentErr, desiredErr)
}

func decodeObject(raw []byte) (jsondiff.Object, error) {
	if err := jsoncodec.CheckValueCount(raw, typededit.MaxValues); err != nil {
		return nil, err
	}
	value, err := templatepatch.Decode(raw)
	fields, isObject := value.(jsondiff.Object)
	if err == nil && value != nil && !isObject {
		err = fmt.Errorf("%.40s is not an object", raw)
	}
	return fields, err
}

// kindOf returns the kind of the objects that have object's spec. For a template, that is the kind that is made from it.
func (p pair) kindOf(object jsondiff.Object) schema.GroupVersionKind {
	if p.isMachine {
		return clusterv1.GroupVersion.WithKind("Machine")
	}
	kind := (&unstructured.Unstructured{Object: object}).GroupVersionKind()
	kind.Kind = strings.TrimSuffix(kind.Kind, "Template")
	return kind
}

// specOf returns nil if object has no spec.
func (p pair) specOf(object jsondiff.Value) jsondiff.Value { return jsontree.At(object, p.specPath) }

// withSpec returns a copy of object that has another spec.
func (p pair) withSpec(object, spec jsondiff.Value) jsondiff.Value {
	return jsontree.With(object, p.specPath, spec)
}

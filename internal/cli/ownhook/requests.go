package ownhook

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// maxSampleValues ends the work on a schema that requires itself, or whose references multiply.
const maxSampleValues = 10_000

// Of returns the versions of the hook whose request has an object's kind, and its apiVersion if it has one.
func (all Hooks) Of(object inputfile.Object) Hooks {
	return slices.DeleteFunc(slices.Clone(all), func(h Hook) bool {
		return !strings.EqualFold(object.Kind, h.GroupVersionHook.Hook+"Request") || object.APIVersion != "" && object.APIVersion != h.GroupVersion().String()
	})
}

// Decode reads a user's request, which must have a kind, and refuses one that does not fit the schema.
func (h Hook) Decode(object inputfile.Object) (*Request, error) {
	decoded := &unstructured.Unstructured{}
	if err := object.Decode(decoded); err != nil {
		return nil, err
	}
	delete(decoded.Object, "apiVersion")
	delete(decoded.Object, "kind")
	var first error
	h.Validate(h.Request, decoded.Object, func(mismatch error) {
		if first == nil {
			first = object.Errorf("%w", mismatch)
		}
	})
	if first != nil {
		return nil, first
	}
	request, err := h.newRequest(decoded.Object)
	if err != nil {
		return nil, object.Errorf("%w", err)
	}
	return request, nil
}

// Sample returns a request with an obviously fake value in each required field, unless the schema has an example,
// a default or an enum for it. A field named cluster that takes a Cluster gets cluster.
func (h Hook) Sample(cluster *clusterv1.Cluster) (*Request, error) {
	s := sampler{hook: h}
	value, err := s.sample(h.Request)
	fields, _ := value.(jsondiff.Object)
	if err == nil && fields != nil && h.takesCluster() {
		fields["cluster"], err = jsondiff.Of(cluster)
	}
	if err != nil {
		return nil, fmt.Errorf("making a sample request of %s: %w: pass --request", h.Hook, err)
	}
	return h.newRequest(fields)
}

func (h Hook) takesCluster() bool {
	schema, err := h.Document.Resolve(h.Request)
	for _, name := range []string{"cluster", "spec", "topology", "classRef"} {
		if err != nil {
			return false
		}
		property, ok := schema.Properties[name]
		if !ok {
			return false
		}
		schema, err = h.Document.Resolve(&property)
	}
	return true
}

func (h Hook) newRequest(fields jsondiff.Object) (*Request, error) {
	request := &Request{fields: fields}
	request.SetGroupVersionKind(h.GroupVersion().WithKind(h.GroupVersionHook.Hook + "Request"))
	settings, err := json.Marshal(fields["settings"])
	if err == nil {
		err = json.Unmarshal(settings, &request.Settings)
	}
	return request, err
}

type sampler struct {
	hook   Hook
	values int
}

func (s *sampler) sample(reference *spec.Schema) (jsondiff.Value, error) {
	if s.values++; s.values > maxSampleValues {
		return nil, errors.New("its schema requires too many values")
	}
	schema, err := s.hook.Document.Resolve(reference)
	if err != nil {
		return nil, err
	}
	// A keyword beside a reference overrides that of the schema which it refers to.
	for _, given := range append([]jsondiff.Value{reference.Example, reference.Default, schema.Example, schema.Default}, schema.Enum...) {
		if given != nil {
			return given, nil
		}
	}
	switch {
	case len(schema.OneOf) > 0 && len(schema.Type) == 0:
		return s.sample(&schema.OneOf[0])
	case schema.Type.Contains("string"):
		return sampleString(schema.Format), nil
	case schema.Type.Contains("integer") || schema.Type.Contains("number"):
		return ptr.Deref(schema.Minimum, 1), nil
	case schema.Type.Contains("boolean"):
		return false, nil
	case schema.Type.Contains("array"):
		return jsondiff.Array{}, nil
	}
	object := jsondiff.Object{}
	for _, name := range schema.Required {
		if object[name], err = s.sample(new(schema.Properties[name])); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func sampleString(format string) string {
	if format == "date-time" {
		return "2000-01-01T00:00:00Z"
	}
	return "fake" // It is valid base64 too.
}

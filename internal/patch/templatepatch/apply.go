package templatepatch

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// maxCopiedBytes is about the largest object that etcd stores: a few copy operations could otherwise fill the memory.
const maxCopiedBytes = 2 << 20

// Apply applies one patch to any document. An empty patch of a known type changes nothing.
func Apply(document []byte, patch hooksv1.Patch) (patched []byte, err error) {
	// The library panics on some malformed patches. Upstream reports that as an error too.
	defer func() {
		if cause := recover(); cause != nil {
			patched, err = nil, fmt.Errorf("it is malformed: %v", cause)
		}
	}()
	switch patch.PatchType {
	case hooksv1.JSONMergePatchType:
		if len(patch.Patch) == 0 {
			return document, nil
		}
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

// Decode reads a document as Kubernetes does, where 1.0 and 1 are the same number.
func Decode(document []byte) (jsondiff.Value, error) {
	value, err := jsondiff.Decode(document)
	return normalizeNumbers(value), err
}

func normalizeNumbers(value jsondiff.Value) jsondiff.Value {
	switch v := value.(type) {
	case jsondiff.Object:
		for name, child := range v {
			v[name] = normalizeNumbers(child)
		}
	case jsondiff.Array:
		for i, child := range v {
			v[i] = normalizeNumbers(child)
		}
	case json.Number:
		if _, err := v.Int64(); err == nil {
			break
		}
		if float, err := v.Float64(); err == nil {
			text, _ := json.Marshal(float) // it is finite
			return json.Number(text)
		}
	}
	return value
}

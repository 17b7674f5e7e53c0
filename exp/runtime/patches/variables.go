package patches

import (
	"bytes"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kubejson "sigs.k8s.io/json"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
)

const builtinVariable = "builtin"

// Variables are the values of a topology's variables. Read one with Get. The zero value has none.
type Variables struct{ values map[string][]byte }

// MergeVariables overlays a request's variables with those of an item, which may be nil.
// The item's take the place of the request's, except for builtin, where the two are merged.
func MergeVariables(request, item []hooksv1.Variable) (Variables, error) {
	values := make(map[string][]byte, len(request)+len(item))
	for _, variable := range request {
		values[variable.Name] = variable.Value.Raw
	}
	for _, variable := range item {
		value, shared := variable.Value.Raw, values[variable.Name]
		if variable.Name == builtinVariable && isSet(shared) {
			if !isSet(value) {
				continue
			}
			var err error
			if value, err = jsonpatch.MergePatch(shared, value); err != nil {
				return Variables{}, fmt.Errorf("merging variable %s: %w", builtinVariable, err)
			}
		}
		values[variable.Name] = value
	}
	return Variables{values: values}, nil
}

// Get decodes a variable into a T. One that is absent or null is not found; one that does not fit T is an error.
func Get[T any](variables Variables, name string) (value T, found bool, err error) {
	raw := variables.values[name]
	if !isSet(raw) {
		return value, false, nil
	}
	var decoded T
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(raw, &decoded); err != nil {
		return value, false, fmt.Errorf("variable %s: %w", name, err)
	}
	return decoded, true, nil
}

func isSet(raw []byte) bool {
	return len(raw) > 0 && !bytes.Equal(bytes.TrimSpace(raw), []byte("null"))
}

package patches

import (
	"bytes"
	"cmp"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kubejson "sigs.k8s.io/json"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

const builtinVariable = "builtin"

// Variables are the values of a topology's variables. Read one with Get. The zero value has none.
type Variables struct{ values map[string][]byte }

// MergeVariables overlays a request's variables with those of an item, which may be nil.
// An item's variable replaces the request's variable of the same name, except for builtin, where the two are merged.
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
			if value, err = mergeBuiltins(shared, value); err != nil {
				return Variables{}, fmt.Errorf("merging variable %s: %w", builtinVariable, err)
			}
		}
		values[variable.Name] = value
	}
	return Variables{values: values}, nil
}

func mergeBuiltins(shared, own []byte) ([]byte, error) {
	if err := cmp.Or(jsoncodec.CheckValueCount(shared, maxValues), jsoncodec.CheckValueCount(own, maxValues)); err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(shared, own)
}

// Get decodes a variable, or a part of one, into a T. name is the variable's name, or a path such as "proxy.http",
// "zones[0]" or "builtin.cluster.name".
//
// If the value is absent or null, found is false. It is an error if the value does not fit T, or if the path does
// not fit the variable: it names a field of what is not an object, or an element that a list does not have.
func Get[T any](variables Variables, name string) (value T, found bool, err error) {
	raw, err := variables.lookup(name)
	if err == nil && !isSet(raw) {
		return value, false, nil
	}
	var decoded T
	if err == nil {
		err = kubejson.UnmarshalCaseSensitivePreserveInts(raw, &decoded)
	}
	if err != nil {
		return value, false, fmt.Errorf("variable %s: %w", name, err)
	}
	return decoded, true, nil
}

func isSet(raw []byte) bool {
	return len(raw) > 0 && !bytes.Equal(bytes.TrimSpace(raw), []byte("null"))
}

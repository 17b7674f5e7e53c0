package typededit

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// merge applies the changes between before and after to original. before is original after decoding it into type t.
// This keeps the fields that t lacks, and the zero values that t adds, out of the patch. t may be nil.
func merge(t reflect.Type, original, before, after jsondiff.Value) (jsondiff.Value, error) {
	if reflect.DeepEqual(before, after) {
		return original, nil
	}
	switch changed := after.(type) {
	case jsondiff.Object:
		originalObject, _ := original.(jsondiff.Object)
		beforeObject, _ := before.(jsondiff.Object)
		return mergeObject(t, originalObject, beforeObject, changed)
	case jsondiff.Array:
		originalArray, _ := original.(jsondiff.Array)
		beforeArray, _ := before.(jsondiff.Array)
		if len(beforeArray) == len(originalArray) {
			return mergeArray(memberType(t, ""), originalArray, beforeArray, changed)
		}
		if len(originalArray) > 0 && len(beforeArray) > 0 {
			return nil, fmt.Errorf("the list has %d elements, and the Go type holds %d: use a slice", len(originalArray), len(beforeArray))
		}
	}
	return after, nil
}

func mergeObject(t reflect.Type, original, before, after jsondiff.Object) (jsondiff.Object, error) {
	result := jsondiff.Object{}
	maps.Copy(result, original)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, was := before[name]
		if was && reflect.DeepEqual(old, after[name]) {
			continue
		}
		value, err := merge(memberType(t, name), original[name], old, after[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if result[name] = value; value == nil {
			delete(result, name)
		}
	}
	for name, old := range before {
		if _, is := after[name]; is {
			continue
		}
		delete(result, name)
		// A struct that is held by value was not removed, so only the fields that its type knows are deleted.
		known, isObject := old.(jsondiff.Object)
		if member := memberType(t, name); isObject && member != nil && member.Kind() == reflect.Struct {
			whole, _ := original[name].(jsondiff.Object)
			if rest, _ := mergeObject(member, whole, known, nil); len(rest) > 0 {
				result[name] = rest
			}
		}
	}
	return result, nil
}

func mergeArray(element reflect.Type, original, before, after jsondiff.Array) (jsondiff.Array, error) {
	origins, err := matchElements(element, original, before, after)
	if err != nil {
		return nil, err
	}
	result := slices.Clone(after)
	for i := range after {
		if j, matched := origins[i]; matched {
			if result[i], err = merge(element, original[j], before[j], after[i]); err != nil {
				return nil, fmt.Errorf("element %d: %w", j, err)
			}
		}
	}
	return result, nil
}

// memberType returns the type of a struct's field, or of the elements of a map or slice. It is nil if there is none.
func memberType(t reflect.Type, name string) reflect.Type {
	if t == nil {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return memberType(t.Elem(), name)
	case reflect.Slice, reflect.Array:
		return t.Elem()
	case reflect.Map:
		// An entry that is gone was deleted, as if it were a pointer.
		return reflect.PointerTo(t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name || tag == "" && field.Name == name {
				return field.Type
			}
		}
	default:
	}
	return nil
}

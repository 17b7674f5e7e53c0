package patches

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/jsondiff"
)

// graft makes in original the changes between before and after, which are original as type t sees it.
// So neither the fields that t lacks nor the zero values that it adds become part of a patch. t may be nil.
func graft(t reflect.Type, original, before, after jsondiff.Value) (jsondiff.Value, error) {
	if reflect.DeepEqual(before, after) {
		return original, nil
	}
	switch changed := after.(type) {
	case jsondiff.Object:
		originalObject, _ := original.(jsondiff.Object)
		beforeObject, _ := before.(jsondiff.Object)
		return graftObject(t, originalObject, beforeObject, changed)
	case jsondiff.Array:
		originalArray, _ := original.(jsondiff.Array)
		if beforeArray, _ := before.(jsondiff.Array); len(beforeArray) == len(originalArray) {
			return graftArray(memberType(t, ""), originalArray, beforeArray, changed)
		}
	}
	return after, nil
}

func graftObject(t reflect.Type, original, before, after jsondiff.Object) (jsondiff.Object, error) {
	result := jsondiff.Object{}
	maps.Copy(result, original)
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, was := before[name]
		if was && reflect.DeepEqual(old, after[name]) {
			continue
		}
		value, err := graft(memberType(t, name), original[name], old, after[name])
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
		// A struct that is held by value was not removed, only emptied of what its type knows.
		known, isObject := old.(jsondiff.Object)
		if member := memberType(t, name); isObject && member != nil && member.Kind() == reflect.Struct {
			whole, _ := original[name].(jsondiff.Object)
			if rest, _ := graftObject(member, whole, known, nil); len(rest) > 0 {
				result[name] = rest
			}
		}
	}
	return result, nil
}

func graftArray(element reflect.Type, original, before, after jsondiff.Array) (jsondiff.Array, error) {
	origins, kept := trace(before, after)
	result := slices.Clone(after)
	for i := range after {
		j, traced := origins[i]
		if !traced {
			continue
		}
		var err error
		if result[i], err = graft(element, original[j], before[j], after[i]); err != nil {
			return nil, err
		}
	}
	for j := range before {
		if len(origins) < len(after) && !kept[j] && identity(j, before[j]) == "" && hasUnknownFields(original[j], before[j]) {
			return nil, fmt.Errorf("element %d was either changed and moved, or replaced, and has fields that the Go type lacks: add them to the type", j)
		}
	}
	return result, nil
}

// trace finds the element of before that each of after came from, by ever weaker signs.
func trace(before, after jsondiff.Array) (origins map[int]int, kept map[int]bool) {
	origins, kept = map[int]int{}, map[int]bool{}
	contentAndPosition := func(i int, v jsondiff.Value) string { return position(i, v) + content(i, v) }
	for _, sign := range []func(int, jsondiff.Value) string{contentAndPosition, content, identity, position} {
		candidates := map[string][]int{}
		for j, v := range before {
			if key := sign(j, v); !kept[j] && key != "" {
				candidates[key] = append(candidates[key], j)
			}
		}
		for i, v := range after {
			key := sign(i, v)
			if _, traced := origins[i]; !traced && len(candidates[key]) > 0 {
				origins[i], kept[candidates[key][0]] = candidates[key][0], true
				candidates[key] = candidates[key][1:]
			}
		}
	}
	return origins, kept
}

func position(i int, _ jsondiff.Value) string { return fmt.Sprint(i, ":") }

func content(_ int, v jsondiff.Value) string {
	data, _ := json.Marshal(v) // it came from JSON
	return string(data)
}

func identity(_ int, v jsondiff.Value) string {
	object, _ := v.(jsondiff.Object)
	for _, field := range []string{"name", "path", "key"} {
		if value, _ := object[field].(string); value != "" {
			return field + "=" + value
		}
	}
	return ""
}

func hasUnknownFields(original, known jsondiff.Value) bool {
	return slices.ContainsFunc(jsondiff.Patch(original, known), func(o jsondiff.Operation) bool { return o.Op == "remove" })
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

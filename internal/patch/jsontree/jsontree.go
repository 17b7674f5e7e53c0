// Package jsontree reads and changes fields of decoded JSON. No function modifies its arguments, so values can be shared.
package jsontree

import (
	"maps"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// At returns the value at a dotted path, or nil if there is none.
func At(root jsondiff.Value, path string) jsondiff.Value {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := root.(jsondiff.Object)
		root = object[name]
	}
	return root
}

// StringAt returns the string at a dotted path, or "" if there is none.
func StringAt(root jsondiff.Value, path string) string {
	text, _ := At(root, path).(string)
	return text
}

// With returns a copy of root that has value at a dotted path, or nothing there if value is nil.
func With(root jsondiff.Value, path string, value jsondiff.Value) jsondiff.Value {
	object, isObject := root.(jsondiff.Object)
	if !isObject && value == nil {
		return root
	}
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		value = With(object[name], rest, value)
	}
	changed := jsondiff.Object{}
	maps.Copy(changed, object)
	if value != nil {
		changed[name] = value
	} else {
		delete(changed, name)
	}
	return changed
}

// Without returns a copy of root that has nothing at the dotted paths.
func Without(root jsondiff.Value, paths ...string) jsondiff.Value {
	for _, path := range paths {
		root = With(root, path, nil)
	}
	return root
}

// WithoutEmpty returns a copy of value without the fields that are null or an empty object, at every depth of objects.
func WithoutEmpty(value jsondiff.Value) jsondiff.Value {
	object, ok := value.(jsondiff.Object)
	if !ok {
		return value
	}
	pruned := jsondiff.Object{}
	for name, child := range object {
		child = WithoutEmpty(child)
		if members, isObject := child.(jsondiff.Object); child != nil && (!isObject || len(members) > 0) {
			pruned[name] = child
		}
	}
	return pruned
}

// Package jsondiff compares JSON documents. Unlike the available libraries, it always gives the same output for the same input.
package jsondiff

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Value is decoded JSON: an Object, an Array, a string, a json.Number, a bool or nil.
type Value = any

type (
	// Object is a decoded JSON object.
	Object = map[string]Value
	// Array is a decoded JSON array.
	Array = []Value
)

// Decode keeps numbers as they are written, so that none is rounded.
func Decode(data []byte) (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value Value
	err := decoder.Decode(&value)
	return value, err
}

// Of encodes v as JSON, and decodes it into a Value.
func Of[T any](v T) (Value, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Decode(data)
}

// Operation is one step of a JSON Patch (RFC 6902).
type Operation struct {
	Op   string `json:"op"`
	Path string `json:"path"`
	// Value is nil for remove.
	Value *Value `json:"value,omitempty"`
}

// Patch returns the operations that turn from into to.
func Patch(from, to Value) []Operation { return compare(nil, "", from, to) }

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

func compare(operations []Operation, path string, from, to Value) []Operation {
	switch old := from.(type) {
	case Object:
		if next, ok := to.(Object); ok {
			return compareObjects(operations, path, old, next)
		}
	case Array:
		if next, ok := to.(Array); ok {
			return compareArrays(operations, path, old, next)
		}
	default:
		if from == to {
			return operations
		}
	}
	return append(operations, Operation{Op: "replace", Path: path, Value: &to})
}

func compareObjects(operations []Operation, path string, from, to Object) []Operation {
	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		child := path + "/" + pointerEscaper.Replace(name)
		old, was := from[name]
		next, is := to[name]
		switch {
		case !is:
			operations = append(operations, Operation{Op: "remove", Path: child})
		case !was:
			operations = append(operations, Operation{Op: "add", Path: child, Value: &next})
		default:
			operations = compare(operations, child, old, next)
		}
	}
	return operations
}

func compareArrays(operations []Operation, path string, from, to Array) []Operation {
	// Skip the common suffix, so that an insertion does not rewrite every element after it.
	for len(from) != len(to) && len(from) > 0 && len(to) > 0 && reflect.DeepEqual(from[len(from)-1], to[len(to)-1]) {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	for i := range to {
		if child := path + "/" + strconv.Itoa(i); i < len(from) {
			operations = compare(operations, child, from[i], to[i])
		} else {
			operations = append(operations, Operation{Op: "add", Path: child, Value: &to[i]})
		}
	}
	for i := len(from) - 1; i >= len(to); i-- {
		operations = append(operations, Operation{Op: "remove", Path: path + "/" + strconv.Itoa(i)})
	}
	return operations
}

// Paths returns where two values differ, as JSON pointers.
func Paths(a, b Value) []string {
	var paths []string
	for _, operation := range Patch(a, b) {
		paths = append(paths, operation.Path)
	}
	return paths
}

package typededit

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// matchElements maps each index of after to the index in before that the element came from. New elements are left out.
// before is original as the Go type sees it.
//
// Two elements are the same if the Go type sees no difference, or if they have a name, path or key that no other has.
// They are also the same if every element is in its place, and has at most gained values.
// It is an error if an element has unknown fields, and what became of it is not certain. t is the type of an element.
func matchElements(t reflect.Type, original, before, after jsondiff.Array) (map[int]int, error) {
	origins, kept := map[int]int{}, map[int]bool{}
	match := func(i, j int) {
		if _, matched := origins[i]; !matched && !kept[j] {
			origins[i], kept[j] = j, true
		}
	}
	if staysInPlace(before, after) {
		for i := range before {
			match(i, i)
		}
		return origins, nil
	}
	uncertain := map[int]bool{}

	afterByContent := indicesBy(after, content)
	for key, sources := range indicesBy(before, content) {
		targets := afterByContent[key]
		for n := range min(len(sources), len(targets)) {
			match(targets[n], sources[n])
		}
		// If some of the elements that look alike were added or removed, nothing says which.
		differ := slices.ContainsFunc(sources, func(j int) bool { return !reflect.DeepEqual(original[j], original[sources[0]]) })
		for _, j := range sources {
			uncertain[j] = len(targets) > len(sources) || differ && len(targets) > 0 && len(targets) < len(sources)
		}
	}
	afterByIdentity := indicesBy(after, identity)
	for key, sources := range indicesBy(before, identity) {
		if targets := afterByIdentity[key]; key != "" && len(sources) == 1 && len(targets) == 1 {
			match(targets[0], sources[0])
		}
	}

	added := map[string]bool{}
	for i, element := range after {
		if _, matched := origins[i]; !matched {
			added[identity(element)], added[contentWithoutIdentity(element)] = true, true
		}
	}
	for j, element := range before {
		// An element with a name was removed if no new element has its place, its name, or its other values.
		_, placeIsTaken := origins[j]
		mayHaveChanged := !kept[j] && len(added) > 0 &&
			(identity(element) == "" || j < len(after) && !placeIsTaken || added[identity(element)] || added[contentWithoutIdentity(element)])
		if !uncertain[j] && !mayHaveChanged {
			continue
		}
		if field := unknownField(t, original[j], element); field != "" {
			return nil, fmt.Errorf("cannot tell whether element %d was kept, changed or replaced, and it has fields that the Go type lacks, "+
				"such as %.100s: add them to the type", j, field[1:])
		}
	}
	// The rest have no fields to inherit. Matching them by position keeps the zero values of the Go type out of the result.
	for i := range min(len(before), len(after)) {
		match(i, i)
	}
	return origins, nil
}

func indicesBy(list jsondiff.Array, keyOf func(jsondiff.Value) string) map[string][]int {
	indices := map[string][]int{}
	for i, element := range list {
		key := keyOf(element)
		indices[key] = append(indices[key], i)
	}
	return indices
}

func content(element jsondiff.Value) string {
	data, _ := json.Marshal(element) // The value came from JSON, so it can be encoded.
	return string(data)
}

// identityFields name an element of a list.
var identityFields = []string{"name", "path", "key"}

func identity(element jsondiff.Value) string {
	for _, field := range identityFields {
		if value := jsontree.StringAt(element, field); value != "" {
			return field + "=" + value
		}
	}
	return ""
}

func contentWithoutIdentity(element jsondiff.Value) string {
	field, _, _ := strings.Cut(identity(element), "=")
	return content(jsontree.Without(element, field))
}

// staysInPlace reports whether each element still has all the values that the Go type saw in it, and none is another's.
func staysInPlace(before, after jsondiff.Array) bool {
	if len(before) != len(after) {
		return false
	}
	byContent := indicesBy(before, content)
	for i, element := range after {
		if sources := byContent[content(element)]; !extends(element, before[i]) || len(sources) > 0 && content(before[i]) != content(element) {
			return false
		}
	}
	return true
}

// extends reports whether after has every value that is set in before.
func extends(after, before jsondiff.Value) bool {
	fields, isObject := before.(jsondiff.Object)
	if !isObject {
		return isZero(before) || reflect.DeepEqual(before, after)
	}
	changed, _ := after.(jsondiff.Object)
	for name, value := range fields {
		if !extends(changed[name], value) {
			return false
		}
	}
	return true
}

func isZero(value jsondiff.Value) bool {
	return slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, content(value))
}

// unknownField returns the JSON pointer of a field that original has and type t lacks, or "" if there is none.
// known is original after decoding it into t, which also leaves out empty fields that t has.
func unknownField(t reflect.Type, original, known jsondiff.Value) string {
	switch value := original.(type) {
	case jsondiff.Object:
		knownFields, _ := known.(jsondiff.Object)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			member := memberType(t, name)
			if _, isKnown := knownFields[name]; !isKnown && member == nil {
				return "/" + name
			}
			if field := unknownField(member, value[name], knownFields[name]); field != "" {
				return "/" + name + field
			}
		}
	case jsondiff.Array:
		knownElements, _ := known.(jsondiff.Array)
		for i, element := range value {
			if i >= len(knownElements) {
				return fmt.Sprint("/", i)
			}
			if field := unknownField(memberType(t, ""), element, knownElements[i]); field != "" {
				return fmt.Sprint("/", i, field)
			}
		}
	}
	return ""
}

// Package typededit changes a JSON document through a Go type that has only some of its fields, and keeps the others.
package typededit

import (
	"errors"
	"fmt"
	"reflect"

	kubejson "sigs.k8s.io/json"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// MaxValues limits the JSON values in a document that is edited. Real templates have a few hundred.
// Decoding and comparing can take a kilobyte of memory for each value.
const MaxValues = 50_000

// Edit decodes document into a T, and returns it with the changes that edit makes.
func Edit[T any](document []byte, edit func(*T) error) (jsondiff.Value, error) {
	typed := new(T)
	if err := kubejson.UnmarshalCaseSensitivePreserveInts(document, typed); err != nil {
		return nil, fmt.Errorf("decoding it: %w", err)
	}
	original, originalErr := jsondiff.Decode(document)
	before, beforeErr := jsondiff.Of(typed)
	if err := errors.Join(originalErr, beforeErr); err != nil {
		return nil, err
	}
	if err := edit(typed); err != nil {
		return nil, err
	}
	after, err := jsondiff.Of(typed)
	if err != nil {
		return nil, err
	}
	return merge(reflect.TypeFor[T](), original, before, after)
}

package ownhook

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
	"github.com/capi-runtime/runtime-sdk/internal/wire/safetext"
)

// ErrUnknownField is wrapped by the mismatch for a field that its schema does not have.
var ErrUnknownField = errors.New("unknown field")

// Validate calls report for each place where a decoded message does not have the types, enum values and fields of
// its schema, which is the hook's Request or Response. It removes the fields that are null, because callers read them as absent.
func (h Hook) Validate(schema *spec.Schema, message jsondiff.Value, report func(mismatch error)) {
	h.validate("", schema, message, report)
}

// validate checks one level of the schema at a time, because the library cannot follow references, and some are circular.
func (h Hook) validate(path string, reference *spec.Schema, value jsondiff.Value, report func(error)) {
	schema, err := h.Document.Resolve(reference)
	if err != nil {
		report(fmt.Errorf("%s: %w", path, err))
		return
	}
	object, _ := value.(jsondiff.Object)
	maps.DeleteFunc(object, func(_ string, member jsondiff.Value) bool { return member == nil })
	level := &spec.Schema{SchemaProps: spec.SchemaProps{Type: schema.Type, Enum: schema.Enum, Required: schema.Required, Nullable: schema.Nullable}}
	for _, err := range validate.NewSchemaValidator(level, nil, path, strfmt.Default).Validate(value).Errors {
		report(errors.New(strings.TrimPrefix(strings.Replace(err.Error(), " in body", "", 1), ".")))
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		child := strings.TrimPrefix(safetext.Cut(path+"."+name, protocol.MaxReasonBytes), ".")
		others := schema.AdditionalProperties
		if property, known := schema.Properties[name]; known {
			h.validate(child, &property, object[name], report)
		} else if others != nil && others.Schema != nil {
			h.validate(child, others.Schema, object[name], report)
		} else if len(schema.Properties) > 0 && (others == nil || !others.Allows) {
			report(fmt.Errorf("%w %q", ErrUnknownField, child))
		}
	}
	if items, _ := value.(jsondiff.Array); schema.Items != nil && schema.Items.Schema != nil {
		for i, item := range items {
			h.validate(path+"["+strconv.Itoa(i)+"]", schema.Items.Schema, item, report)
		}
	}
}

package openapi

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/jsonfields"
)

// describer derives one definition from a Go type, as encoding/json would write it.
type describer struct {
	ref          common.ReferenceCallback
	dependencies []string
	// open lists the types being described. It stops the recursion for a slice or map that contains itself.
	open []reflect.Type
}

func describe(t reflect.Type, ref common.ReferenceCallback) common.OpenAPIDefinition {
	d := &describer{ref: ref}
	schema, custom := customSchema(t)
	if !custom {
		schema = d.object(t)
	}
	return common.OpenAPIDefinition{Schema: *schema, Dependencies: d.dependencies}
}

func (d *describer) object(t reflect.Type) *spec.Schema {
	schema := new(spec.Schema).Typed("object", "")
	for _, field := range jsonfields.Of(t) {
		property := d.schema(field.Type)
		if field.Quoted {
			property = spec.StringProperty()
		}
		if !field.Optional {
			schema.Required = append(schema.Required, field.Name)
			property.Nullable = slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, field.Type.Kind())
		}
		schema.SetProperty(field.Name, *property)
	}
	return schema
}

func (d *describer) schema(t reflect.Type) *spec.Schema {
	if t.Kind() == reflect.Struct && t.Name() != "" {
		d.dependencies = append(d.dependencies, plainName(t))
		return &spec.Schema{SchemaProps: spec.SchemaProps{Ref: d.ref(plainName(t))}}
	}
	if schema, custom := customSchema(t); custom {
		return schema
	}
	if slices.Contains(d.open, t) {
		return &spec.Schema{}
	}
	d.open = append(d.open, t)
	defer func() { d.open = d.open[:len(d.open)-1] }()

	switch t.Kind() {
	case reflect.Pointer:
		return d.schema(t.Elem())
	case reflect.Struct:
		return d.object(t)
	case reflect.Map:
		return spec.MapProperty(d.schema(t.Elem()))
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
			return spec.StrFmtProperty("byte")
		}
		return spec.ArrayProperty(d.schema(t.Elem()))
	}
	if name, format := common.OpenAPITypeFormat(t.Kind().String()); name != "" {
		return new(spec.Schema).Typed(name, format)
	}
	return &spec.Schema{}
}

// customSchema returns the schema of a type that has its own JSON encoding.
func customSchema(t reflect.Type) (*spec.Schema, bool) {
	switch value := reflect.New(t).Interface().(type) {
	case *time.Time:
		return spec.DateTimeProperty(), true
	case interface{ OpenAPIV3OneOfTypes() []string }:
		return &spec.Schema{SchemaProps: spec.SchemaProps{OneOf: common.GenerateOpenAPIV3OneOfSchema(value.OpenAPIV3OneOfTypes())}}, true
	case interface {
		OpenAPISchemaType() []string
		OpenAPISchemaFormat() string
	}:
		return &spec.Schema{SchemaProps: spec.SchemaProps{Type: value.OpenAPISchemaType(), Format: value.OpenAPISchemaFormat()}}, true
	case json.Marshaler:
		return &spec.Schema{}, true
	case encoding.TextMarshaler:
		return spec.StringProperty(), true
	}
	return nil, false
}

package openapi

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// describer derives one definition from a Go type, as encoding/json would write it.
type describer struct {
	ref          common.ReferenceCallback
	dependencies []string
	// open are the types being described, so that a slice or map that contains itself ends.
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
	for _, field := range jsonFields(t) {
		property := d.schema(field.typ)
		if field.quoted {
			property = spec.StringProperty()
		}
		if !field.optional {
			schema.Required = append(schema.Required, field.name)
			property.Nullable = slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, field.typ.Kind())
		}
		schema.SetProperty(field.name, *property)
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

// customSchema covers the types that encode themselves.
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

type jsonField struct {
	name             string
	typ              reflect.Type
	optional, quoted bool
}

// jsonFields lists a struct's members. Its own hide those of the structs that it embeds.
func jsonFields(t reflect.Type, embeddedIn ...reflect.Type) []jsonField {
	var own, promoted []jsonField
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		options := strings.Split(tag, ",")
		name, options := options[0], options[1:]
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case tag == "-" || field.Anonymous && slices.Contains(embeddedIn, inner):
		case field.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			for _, member := range jsonFields(inner, append(embeddedIn, t)...) {
				member.optional = member.optional || inner != field.Type
				promoted = append(promoted, member)
			}
		case field.IsExported():
			own = append(own, jsonField{
				name:     cmp.Or(name, field.Name),
				typ:      field.Type,
				optional: slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"),
				quoted:   slices.Contains(options, "string"),
			})
		}
	}
	for _, member := range promoted {
		if !slices.ContainsFunc(own, func(f jsonField) bool { return f.name == member.name }) {
			own = append(own, member)
		}
	}
	return own
}

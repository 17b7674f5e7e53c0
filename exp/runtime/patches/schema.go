package patches

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/jsonfields"
)

// SchemaFor returns the schema of a variable that Get reads into a T, for the response of DiscoverVariables.
//
// A field is required unless it is a pointer, or has omitempty or omitzero in its json tag. The tag "schema" adds
// any keywords of a ClusterClass variable's schema to a field, as YAML on one line:
//
//	Port int32 `json:"port,omitempty" schema:"default: 3128, minimum: 1, description: 'The port, if not the usual one.'"`
//
// It is an error if a tag is invalid, if T contains itself, or if it contains a type that JSON cannot hold.
func SchemaFor[T any]() (clusterv1.VariableSchema, error) {
	schema, err := schemaOf(reflect.TypeFor[T](), nil)
	if err != nil {
		return clusterv1.VariableSchema{}, fmt.Errorf("the schema of %s: %w", reflect.TypeFor[T](), err)
	}
	return clusterv1.VariableSchema{OpenAPIV3Schema: schema}, nil
}

// schemaOf describes t, which is a part of each of the types in parents.
func schemaOf(t reflect.Type, parents []reflect.Type) (clusterv1.JSONSchemaProps, error) {
	if slices.Contains(parents, t) {
		return clusterv1.JSONSchemaProps{}, fmt.Errorf("%s contains itself, which a variable's schema cannot express", t)
	}
	if schema, ok := schemaOfDecoder(t); ok {
		return schema, nil
	}
	parents = append(parents, t)
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem(), parents)
	case reflect.Struct:
		return schemaOfStruct(t, parents)
	case reflect.Map:
		values, err := schemaOf(t.Elem(), parents)
		return clusterv1.JSONSchemaProps{Type: "object", AdditionalProperties: &values}, err
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
			return clusterv1.JSONSchemaProps{Type: "string", Format: "byte"}, nil
		}
		items, err := schemaOf(t.Elem(), parents)
		return clusterv1.JSONSchemaProps{Type: "array", Items: &items}, err
	default:
		return schemaOfScalar(t)
	}
}

// schemaOfDecoder describes a type that decodes itself.
func schemaOfDecoder(t reflect.Type) (clusterv1.JSONSchemaProps, bool) {
	switch reflect.New(t).Interface().(type) {
	case *time.Time, *metav1.Time:
		return clusterv1.JSONSchemaProps{Type: "string", Format: "date-time"}, true
	case *metav1.Duration:
		return clusterv1.JSONSchemaProps{Type: "string"}, true
	case *intstr.IntOrString, *resource.Quantity:
		return clusterv1.JSONSchemaProps{XIntOrString: new(true)}, true
	case json.Unmarshaler:
		return clusterv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}, true
	case encoding.TextUnmarshaler:
		return clusterv1.JSONSchemaProps{Type: "string"}, true
	}
	return clusterv1.JSONSchemaProps{}, false
}

func schemaOfStruct(t reflect.Type, parents []reflect.Type) (clusterv1.JSONSchemaProps, error) {
	schema := clusterv1.JSONSchemaProps{Type: "object", Properties: map[string]clusterv1.JSONSchemaProps{}}
	for _, field := range jsonfields.Of(t) {
		property, err := schemaOf(field.Type, parents)
		if err != nil {
			return schema, fmt.Errorf("%s: %w", field.Name, err)
		}
		if field.Quoted {
			property = clusterv1.JSONSchemaProps{Type: "string"}
		}
		if err := addKeywords(&property, field.Tag); err != nil {
			return schema, fmt.Errorf("%s: %w", field.Name, err)
		}
		schema.Properties[field.Name] = property
		if !field.Optional && field.Type.Kind() != reflect.Pointer {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	return schema, nil
}

func addKeywords(schema *clusterv1.JSONSchemaProps, tag reflect.StructTag) error {
	keywords, ok := tag.Lookup("schema")
	if !ok && strings.Contains(" "+string(tag), ` schema:"`) {
		return errors.New("its schema tag is not a Go string: write each backslash twice")
	}
	if err := yaml.UnmarshalStrict([]byte("{"+keywords+"}"), schema); err != nil {
		return fmt.Errorf("its schema tag is invalid (a text with a comma, a colon or a bracket needs single quotes): %w", err)
	}
	return nil
}

// schemaOfScalar bounds an integer to its Go type, so that Cluster API rejects a value that Get could not read.
func schemaOfScalar(t reflect.Type) (clusterv1.JSONSchemaProps, error) {
	switch t.Kind() {
	case reflect.String:
		return clusterv1.JSONSchemaProps{Type: "string"}, nil
	case reflect.Bool:
		return clusterv1.JSONSchemaProps{Type: "boolean"}, nil
	case reflect.Float32, reflect.Float64:
		return clusterv1.JSONSchemaProps{Type: "number"}, nil
	case reflect.Int, reflect.Int64:
		return clusterv1.JSONSchemaProps{Type: "integer"}, nil
	case reflect.Int8, reflect.Int16, reflect.Int32:
		limit := int64(1) << (t.Bits() - 1)
		return clusterv1.JSONSchemaProps{Type: "integer", Minimum: new(-limit), Maximum: new(limit - 1)}, nil
	case reflect.Uint, reflect.Uint64:
		return clusterv1.JSONSchemaProps{Type: "integer", Minimum: new(int64(0))}, nil
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return clusterv1.JSONSchemaProps{Type: "integer", Minimum: new(int64(0)), Maximum: new(int64(1)<<t.Bits() - 1)}, nil
	case reflect.Interface:
		return clusterv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}, nil
	default:
		return clusterv1.JSONSchemaProps{}, fmt.Errorf("JSON cannot hold a %s", t)
	}
}

package openapi

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/schemamutation"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/internal/jsonfields"
)

// typeSet is the named structs that requests and responses are made of.
type typeSet struct {
	roots   []string
	structs []reflect.Type
	// components maps each name that openapi-gen may use for a type to its name in the document.
	components map[string]string
}

func typesOf(catalog *runtimecatalog.Catalog) *typeSet {
	s := &typeSet{components: map[string]string{}}
	seen := map[reflect.Type]bool{}
	for _, hook := range catalog.Definitions() {
		for _, root := range []reflect.Type{structOf(hook.NewRequest()), structOf(hook.NewResponse())} {
			s.roots = append(s.roots, plainName(root))
			s.collect(root, seen)
		}
	}
	uses := map[string]int{}
	for _, t := range s.structs {
		uses[path.Base(plainName(t))]++
	}
	for _, t := range s.structs {
		name := path.Base(plainName(t))
		if uses[name] > 1 {
			name = plainName(t)
		}
		s.components[plainName(t)], s.components[modelName(t)] = componentName(name), componentName(name)
	}
	return s
}

func (s *typeSet) collect(t reflect.Type, seen map[reflect.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		s.collect(t.Elem(), seen)
	case reflect.Struct:
		if t.Name() != "" {
			s.structs = append(s.structs, t)
		}
		if _, custom := customSchema(t); !custom {
			for _, field := range jsonfields.Of(t) {
				s.collect(field.Type, seen)
			}
		}
	}
}

func structOf(object runtime.Object) reflect.Type { return reflect.TypeOf(object).Elem() }

func plainName(t reflect.Type) string { return t.PkgPath() + "." + t.Name() }

// modelName returns the key under which openapi-gen stores a Kubernetes type. A struct that embeds such a type
// inherits its OpenAPIModelName method, but must not use its name.
func modelName(t reflect.Type) string {
	for field := range t.Fields() {
		if field.Anonymous && field.Type.Kind() == reflect.Pointer {
			return plainName(t) // the method may be promoted through a nil pointer
		}
	}
	if namer, ok := reflect.New(t).Interface().(util.OpenAPIModelNamer); ok && strings.HasSuffix(namer.OpenAPIModelName(), "."+t.Name()) {
		return namer.OpenAPIModelName()
	}
	return plainName(t)
}

var notInComponentNames = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

func componentName(name string) string { return notInComponentNames.ReplaceAllString(name, ".") }

func (s *typeSet) component(name string) string {
	return cmp.Or(s.components[name], componentName(name))
}

func (s *typeSet) ref(name string) spec.Ref {
	return spec.MustCreateRef("#/components/schemas/" + s.component(name))
}

func (s *typeSet) schemas(catalog *runtimecatalog.Catalog) (map[string]*spec.Schema, error) {
	definitions := catalog.OpenAPIDefinitions(s.ref)
	for _, t := range s.structs {
		definition, ok := definitions[plainName(t)]
		if !ok {
			definition, ok = definitions[modelName(t)]
		}
		if !ok {
			definition = describe(t, s.ref)
		}
		definition.Schema = *fixGeneratedSchema(&definition.Schema)
		addStatusEnum(t, &definition.Schema)
		allowAnyFields(t, &definition.Schema)
		definitions[plainName(t)], definitions[modelName(t)] = definition, definition
	}
	return builder3.BuildOpenAPIDefinitionsForResources(&common.OpenAPIV3Config{
		Definitions:       definitions,
		GetDefinitionName: func(name string) (string, spec.Extensions) { return s.component(name), nil },
	}, s.roots...)
}

// addStatusEnum adds the values of status, because openapi-gen finds enums only in the packages that it is run on.
func addStatusEnum(t reflect.Type, schema *spec.Schema) {
	if status, ok := schema.Properties["status"]; ok && reflect.PointerTo(t).Implements(reflect.TypeFor[hooks.Response]()) {
		schema.Properties = maps.Clone(schema.Properties)
		schema.Properties["status"] = *status.WithEnum(string(hooks.StatusFailure), string(hooks.StatusSuccess))
	}
}

// allowAnyFields marks an object that encodes itself and declares no fields, such as a template. That is the default
// in OpenAPI, but some generators would make a type that has no fields.
func allowAnyFields(t reflect.Type, schema *spec.Schema) {
	if _, custom := customSchema(t); custom && schema.Type.Contains("object") && len(schema.Properties) == 0 && schema.AdditionalProperties == nil {
		schema.AdditionalProperties = &spec.SchemaOrBool{Allows: true}
	}
}

// fixGeneratedSchema corrects the parts of openapi-gen's output that suit the API server but that OpenAPI validators reject.
func fixGeneratedSchema(root *spec.Schema) *spec.Schema {
	walker := schemamutation.Walker{RefCallback: schemamutation.RefCallbackNoop, SchemaCallback: func(original *spec.Schema) *spec.Schema {
		schema := *original
		// Go's zero value is not a valid default: it is not one of an enum's values, and has none of an object's required fields.
		if value := reflect.ValueOf(schema.Default); value.IsValid() && (value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0) {
			schema.Default = nil
		}
		if len(schema.Type) == 0 && schema.Ref.String() == "" && len(slices.Concat(schema.OneOf, schema.AnyOf, schema.AllOf)) == 0 {
			schema.Nullable = true // any JSON value
		}
		return &schema
	}}
	return walker.WalkSchema(root)
}

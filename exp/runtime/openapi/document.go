// Package openapi builds the OpenAPI 3.0 document of a catalog's hooks.
//
// Schemas come from the functions that openapi-gen writes, given to Builder.RegisterOpenAPIDefinitions.
// A type with no such definition, usually an imported one, is described from its Go structure: it has no
// descriptions or enums, and a field is required if it is always written.
package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	"github.com/capi-runtime/runtime-sdk/internal/hooks/hookdoc"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// Options sets the info section of a document.
type Options struct {
	// Title is "Runtime hooks" by default.
	Title string
	// Description introduces the hooks.
	Description string
	// Release is the version of the program that calls the hooks, such as v1.4.0. It defaults to "unreleased".
	// The command "runtime-sdk rules" uses it to check deprecation periods.
	Release string
}

// Build returns one document for every version of every hook in catalog.
// The result is deterministic when it is encoded with encoding/json or sigs.k8s.io/yaml.
func Build(catalog *runtimecatalog.Catalog, options Options) (*spec3.OpenAPI, error) {
	if catalog == nil {
		return nil, errors.New("cannot build an OpenAPI document from a nil catalog")
	}
	types := typesOf(catalog)
	schemas, err := types.schemas(catalog)
	if err != nil {
		return nil, fmt.Errorf("building the OpenAPI document: %w", err)
	}
	paths := map[string]*spec3.Path{}
	for _, hook := range catalog.Definitions() {
		path := protocol.HandlerPath(hook.Group, hook.Version, hook.Hook, "{name}")
		if hook.IsDiscovery() {
			path = strings.TrimSuffix(path, "/{name}")
		}
		paths[path] = &spec3.Path{PathProps: spec3.PathProps{Post: operation(hook, types)}}
	}
	return &spec3.OpenAPI{
		Version: "3.0.0",
		Info: &spec.Info{InfoProps: spec.InfoProps{
			Title:       cmp.Or(options.Title, "Runtime hooks"),
			Description: options.Description,
			Version:     cmp.Or(options.Release, "unreleased"),
		}},
		Paths:      &spec3.Paths{Paths: paths},
		Components: &spec3.Components{Schemas: schemas},
	}, nil
}

func operation(hook runtimecatalog.Definition, types *typeSet) *spec3.Operation {
	answer := &spec3.Response{ResponseProps: spec3.ResponseProps{
		Description: "The answer, whether its status is Success or Failure.",
		Content:     asJSON(types.ref(plainName(structOf(hook.NewResponse())))),
	}}
	op := &spec3.Operation{OperationProps: spec3.OperationProps{
		OperationId: strings.Join([]string{hook.Group, hook.Version, hook.Hook}, "."),
		Tags:        hook.Meta.Tags,
		Summary:     hook.Meta.Summary,
		Description: hook.Meta.Description,
		RequestBody: &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{
			Required: true,
			Content:  asJSON(types.ref(plainName(structOf(hook.NewRequest())))),
		}},
		Responses: &spec3.Responses{ResponsesProps: spec3.ResponsesProps{
			StatusCodeResponses: map[int]*spec3.Response{http.StatusOK: answer},
		}},
	}}
	op.AddExtension(hookdoc.HookExtension, hook.Hook)
	if !hook.IsDiscovery() {
		op.Parameters = append(op.Parameters, parameter("path", "name", "The handler's name, as Discovery gave it."))
	}
	op.Parameters = append(op.Parameters, parameter("query", "timeout", "How long the caller waits, such as 10s."))

	if deprecation := hook.Meta.Deprecation; deprecation != nil {
		op.Deprecated = true
		op.Description = strings.TrimSpace(hook.DeprecationNotice() + ".\n\n" + op.Description)
		op.AddExtension(hookdoc.DeprecationExtension, hookdoc.Deprecation(*deprecation))
		answer.Headers = map[string]*spec3.Header{"Warning": {HeaderProps: spec3.HeaderProps{
			Description: "Code 299 with the deprecation notice, from servers built on this SDK.",
			Schema:      spec.StringProperty(),
		}}}
	}
	return op
}

func asJSON(ref spec.Ref) map[string]*spec3.MediaType {
	schema := &spec.Schema{SchemaProps: spec.SchemaProps{Ref: ref}}
	return map[string]*spec3.MediaType{"application/json": {MediaTypeProps: spec3.MediaTypeProps{Schema: schema}}}
}

func parameter(in, name, description string) *spec3.Parameter {
	return &spec3.Parameter{ParameterProps: spec3.ParameterProps{
		In: in, Name: name, Description: description, Required: in == "path", Schema: spec.StringProperty(),
	}}
}

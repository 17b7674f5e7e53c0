// Package hookdoc reads which hooks an OpenAPI document describes.
// The document may come from this project, from another hook owner, or from upstream Cluster API.
package hookdoc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
)

// The OpenAPI extensions that we add to an operation. Upstream's document has neither.
const (
	// HookExtension holds the hook's name in CamelCase, because the path has it in lower case.
	HookExtension = "x-runtime-hook"
	// DeprecationExtension holds a Deprecation.
	DeprecationExtension = "x-runtime-deprecation"
)

// Deprecation is the JSON form of the catalog's Deprecation.
type Deprecation struct {
	Release     string `json:"release"`
	Date        string `json:"date"`
	Replacement string `json:"replacement"`
}

// Hook is one version of a hook.
type Hook struct {
	runtimecatalog.GroupVersionHook
	Deprecated bool
	// Deprecation is empty where the document only says that the hook is deprecated.
	Deprecation       runtimecatalog.Deprecation
	Request, Response *spec.Schema
}

// Document is the hooks of one release.
type Document struct {
	// Release is nil unless info.version is a release number.
	Release *version.Version
	// Hooks are in the order of their paths.
	Hooks []Hook

	versions map[runtimecatalog.GroupVersionHook][]Hook
	schemas  map[string]*spec.Schema
}

// hookPath matches only names that are safe to print.
var hookPath = regexp.MustCompile(`^/([a-z0-9.-]{1,253})/([a-z0-9-]{1,63})/([A-Za-z0-9]{1,253})(?:/\{[^/{}]+\})?$`)

// New finds the hooks in an OpenAPI document. A document without hooks is an error, because it is probably the wrong file.
func New(source *spec3.OpenAPI) (*Document, error) {
	if !strings.HasPrefix(source.Version, "3.") {
		return nil, errors.New(`not an OpenAPI 3 document: it lacks a field such as "openapi: 3.0.0"`)
	}
	if source.Paths == nil || len(source.Paths.Paths) == 0 {
		return nil, errors.New("the OpenAPI document has no paths")
	}
	d := &Document{versions: map[runtimecatalog.GroupVersionHook][]Hook{}}
	if source.Info != nil {
		d.Release, _ = version.ParseGeneric(source.Info.Version)
	}
	if source.Components != nil {
		d.schemas = source.Components.Schemas
	}
	for _, path := range slices.Sorted(maps.Keys(source.Paths.Paths)) {
		hook, err := newHook(path, source.Paths.Paths[path])
		if err != nil {
			return nil, fmt.Errorf("path %.300q: %w", path, err)
		}
		if _, taken := d.Find(hook.GroupVersionHook); taken {
			return nil, fmt.Errorf("%s has two paths", hook)
		}
		key := versionsKey(hook.GroupVersionHook)
		if len(d.versions[key]) == maxVersions {
			return nil, fmt.Errorf("hook %s has more than %d versions", hook.Hook, maxVersions)
		}
		d.Hooks, d.versions[key] = append(d.Hooks, hook), append(d.versions[key], hook)
	}
	return d, nil
}

// maxVersions keeps the searches among a hook's versions short.
const maxVersions = 100

func newHook(path string, item *spec3.Path) (Hook, error) {
	parts := hookPath.FindStringSubmatch(path)
	if parts == nil {
		return Hook{}, errors.New("a hook's path is /<group>/<version>/<hook>/{name}")
	}
	if item == nil || item.Post == nil {
		return Hook{}, errors.New("it has no POST operation")
	}
	op := item.Post
	name, _ := op.Extensions.GetString(HookExtension)
	if !strings.EqualFold(name, parts[3]) {
		name = ""
	}
	var deprecation Deprecation
	if err := op.Extensions.GetObject(DeprecationExtension, &deprecation); err != nil {
		return Hook{}, fmt.Errorf("%s must have the strings release, date and replacement: %w", DeprecationExtension, err)
	}
	hook := Hook{
		GroupVersionHook: runtimecatalog.GroupVersionHook{Group: parts[1], Version: parts[2], Hook: cmp.Or(name, parts[3])},
		Deprecated:       op.Deprecated || deprecation != Deprecation{},
		Deprecation:      runtimecatalog.Deprecation(deprecation),
	}
	if op.RequestBody != nil {
		hook.Request = jsonSchema(op.RequestBody.Content)
	}
	if op.Responses != nil && op.Responses.StatusCodeResponses[http.StatusOK] != nil {
		hook.Response = jsonSchema(op.Responses.StatusCodeResponses[http.StatusOK].Content)
	}
	return hook, nil
}

func jsonSchema(content map[string]*spec3.MediaType) *spec.Schema {
	if media := content["application/json"]; media != nil {
		return media.Schema
	}
	return nil
}

func versionsKey(name runtimecatalog.GroupVersionHook) runtimecatalog.GroupVersionHook {
	return runtimecatalog.GroupVersionHook{Group: name.Group, Hook: strings.ToLower(name.Hook)}
}

// Versions returns every version of the named hook. The name is not case-sensitive.
func (d *Document) Versions(name runtimecatalog.GroupVersionHook) []Hook {
	return d.versions[versionsKey(name)]
}

// Find returns one version of a hook. The name is not case-sensitive.
func (d *Document) Find(name runtimecatalog.GroupVersionHook) (Hook, bool) {
	for _, hook := range d.Versions(name) {
		if hook.Version == name.Version {
			return hook, true
		}
	}
	return Hook{}, false
}

// maxIndirections stops a cycle of references. Generated documents need far fewer.
const maxIndirections = 16

// Resolve follows references, including an allOf with one item, which generators use to add a description to a reference.
func (d *Document) Resolve(schema *spec.Schema) (*spec.Schema, error) {
	for range maxIndirections {
		switch ref := schema.Ref.String(); {
		case ref != "":
			if schema = d.schemas[strings.TrimPrefix(ref, "#/components/schemas/")]; schema == nil {
				return nil, fmt.Errorf("the reference %.300q does not match any schema in the document", ref)
			}
		case len(schema.AllOf) == 1 && len(schema.Properties) == 0:
			schema = &schema.AllOf[0]
		default:
			return schema, nil
		}
	}
	return nil, errors.New("the references form a cycle")
}

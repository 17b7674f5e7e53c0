package catalog

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kube-openapi/pkg/common"
)

// Builder collects the hooks of one group and version, usually from init functions.
// Mistakes are reported by AddToCatalog.
type Builder struct {
	GroupVersion schema.GroupVersion

	hooks       []registration
	conversions runtime.SchemeBuilder
	openAPI     []common.GetOpenAPIDefinitions
}

type registration struct {
	hook Hook
	meta HookMeta
}

// RegisterHook declares a hook. meta may be nil.
func (b *Builder) RegisterHook(hook Hook, meta *HookMeta) {
	r := registration{hook: hook}
	if meta != nil {
		r.meta = *meta
	}
	b.hooks = append(b.hooks, r)
}

// RegisterOpenAPIDefinitions registers the GetOpenAPIDefinitions function that openapi-gen generates.
func (b *Builder) RegisterOpenAPIDefinitions(definitions common.GetOpenAPIDefinitions) {
	b.openAPI = append(b.openAPI, definitions)
}

// Register registers functions that add conversions, such as the one that conversion-gen generates.
func (b *Builder) Register(conversions ...func(*runtime.Scheme) error) {
	b.conversions.Register(conversions...)
}

// AddToCatalog adds what was registered to c. Adding it again changes nothing.
// If any hook is invalid, none is added.
func (b *Builder) AddToCatalog(c *Catalog) error {
	if c == nil || c.scheme == nil {
		return errors.New("cannot add hooks to a catalog that was not created with catalog.New")
	}
	if slices.Contains(c.builders, b) {
		return nil
	}
	definitions, err := b.define(c)
	if err == nil {
		err = b.conversions.AddToScheme(c.scheme)
	}
	if err != nil {
		return fmt.Errorf("adding %s to the catalog: %w", b.GroupVersion, err)
	}
	c.builders = append(c.builders, b)
	for _, d := range definitions {
		c.add(d)
	}
	c.planConversions()
	return nil
}

func (b *Builder) define(c *Catalog) ([]Definition, error) {
	// The group and the version become segments of a URL path.
	if len(validation.IsDNS1123Subdomain(b.GroupVersion.Group))+len(validation.IsDNS1123Label(b.GroupVersion.Version)) > 0 {
		return nil, errors.New("the Builder needs a group such as hooks.example.com and a version such as v1beta1, in lower case")
	}
	if slices.ContainsFunc(b.conversions, func(add func(*runtime.Scheme) error) bool { return add == nil }) ||
		slices.ContainsFunc(b.openAPI, func(get common.GetOpenAPIDefinitions) bool { return get == nil }) {
		return nil, errors.New("a nil function was registered")
	}
	var problems []error
	var definitions []Definition
	seen := map[GroupVersionHook]bool{}
	for _, r := range b.hooks {
		d, err := newDefinition(b.GroupVersion, r.hook, r.meta)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if other, taken := c.byFunction[d.function]; taken {
			problems = append(problems, fmt.Errorf("function %s already declares %s", d.function, other))
		} else if _, taken := c.Find(d.GroupVersionHook); taken || seen[d.lowerCased()] {
			problems = append(problems, fmt.Errorf("hook %s is declared twice", d))
		}
		seen[d.lowerCased()] = true
		definitions = append(definitions, d)
	}
	return definitions, errors.Join(problems...)
}

package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/kube-openapi/pkg/common"
)

// Catalog is the set of hooks that a program knows.
// It is safe for concurrent use once all hooks have been added.
type Catalog struct {
	builders   []*Builder
	byFunction map[string]Definition
	// versions lists each hook's versions, newest first, keyed by group and lower-case hook name.
	versions map[GroupVersionHook][]Definition
	scheme   *runtime.Scheme
	routes   map[typePair]route
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{
		byFunction: map[string]Definition{},
		versions:   map[GroupVersionHook][]Definition{},
		scheme:     runtime.NewScheme(),
	}
}

func (c *Catalog) add(d Definition) {
	c.byFunction[d.function] = d
	key := versionsKey(d.Group, d.Hook)
	c.versions[key] = append(c.versions[key], d)
	slices.SortFunc(c.versions[key], byNameThenNewest)
}

func versionsKey(group, hook string) GroupVersionHook {
	return GroupVersionHook{Group: group, Hook: hook}.lowerCased()
}

func byNameThenNewest(a, b Definition) int {
	return cmp.Or(
		cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.lowerCased().Hook, b.lowerCased().Hook),
		version.CompareKubeAwareVersionStrings(b.Version, a.Version),
	)
}

// Lookup returns the definition of the hook that a function declares.
func (c *Catalog) Lookup(hook Hook) (Definition, error) {
	function, err := functionName(hook)
	if err != nil {
		return Definition{}, err
	}
	d, ok := c.byFunction[function]
	if !ok {
		return Definition{}, fmt.Errorf("hook %s is not in the catalog: call its package's AddToCatalog", function)
	}
	return d, nil
}

// Find returns the definition of a hook by name. The hook's name is not case-sensitive.
func (c *Catalog) Find(name GroupVersionHook) (Definition, bool) {
	for _, d := range c.versions[versionsKey(name.Group, name.Hook)] {
		if d.Version == name.Version {
			return d, true
		}
	}
	return Definition{}, false
}

// Versions returns every version of a hook, newest first in Kubernetes' order: GA, then beta, then alpha.
// The hook's name is not case-sensitive.
func (c *Catalog) Versions(group, hook string) []Definition {
	return slices.Clone(c.versions[versionsKey(group, hook)])
}

// Definitions returns every version of every hook, by group, then name, then newest first.
func (c *Catalog) Definitions() []Definition {
	return slices.SortedFunc(maps.Values(c.byFunction), byNameThenNewest)
}

// OpenAPIDefinitions returns the schemas of all types that were registered with RegisterOpenAPIDefinitions.
func (c *Catalog) OpenAPIDefinitions(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
	all := map[string]common.OpenAPIDefinition{}
	for _, b := range c.builders {
		for _, definitions := range b.openAPI {
			maps.Copy(all, definitions(ref))
		}
	}
	return all
}

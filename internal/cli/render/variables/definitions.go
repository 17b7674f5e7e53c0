// Package variables fills in the defaults of a Cluster's variables and validates their values, as upstream Cluster API does.
package variables

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli/variabledef"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
)

// Definitions are the variables of a ClusterClass: its own, and those that its extensions declare. The zero value has none.
type Definitions struct {
	// Incomplete says that some definitions are unknown, so a value without a definition is no error.
	Incomplete bool

	byName map[string]*definition
}

type definition struct {
	*schema
	required bool
	// source is the definition as JSON, in a form that can be compared.
	source jsondiff.Value
	// from has the names of the patches that declare the variable, or "inline" for the ClusterClass itself.
	from []string
}

// Add adds the variables that a patch declares. Patches may declare the same variable only with equal definitions.
func (d *Definitions) Add(ctx context.Context, from string, variables []clusterv1.ClusterClassVariable) error {
	if mistakes, err := variabledef.Validate(ctx, variables); err != nil || len(mistakes) > 0 {
		return cmp.Or(err, error(mistakes.ToAggregate()))
	}
	if d.byName == nil {
		d.byName = map[string]*definition{}
	}
	for _, variable := range variables {
		source, err := jsondiff.Of(variable)
		if err != nil {
			return fmt.Errorf("variable %q of %s: %w", variable.Name, from, err)
		}
		dropFalseOptions(source)
		if known, ok := d.byName[variable.Name]; ok {
			if !reflect.DeepEqual(known.source, source) {
				return fmt.Errorf("variable %q has conflicting definitions: those of %s and %s differ at %s",
					variable.Name, known.from[0], from, jsondiff.Paths(known.source, source)[0])
			}
			known.from = append(known.from, from)
			continue
		}
		compiled, err := compile(source)
		if err != nil {
			return fmt.Errorf("variable %q of %s has an invalid schema: %w", variable.Name, from, err)
		}
		d.byName[variable.Name] = &definition{schema: compiled, required: variable.Required != nil && *variable.Required, source: source, from: []string{from}}
	}
	return nil
}

// Declares reports whether a patch declares a variable.
func (d *Definitions) Declares(from, name string) bool {
	known, ok := d.byName[name]
	return ok && slices.Contains(known.from, from)
}

// Has reports whether any patch declares a variable.
func (d *Definitions) Has(name string) bool { return d.byName[name] != nil }

// Differing returns the sorted names of the variables that only one of the two has, or that they define differently.
func (d *Definitions) Differing(other *Definitions) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(d.byName)), maps.Keys(other.byName))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return d.Has(name) && other.Has(name) && reflect.DeepEqual(d.byName[name].source, other.byName[name].source)
	})
}

// dropFalseOptions removes the options for which false means the same as unset.
func dropFalseOptions(value jsondiff.Value) {
	switch v := value.(type) {
	case jsondiff.Object:
		for _, option := range []string{
			"required", "uniqueItems", "exclusiveMaximum", "exclusiveMinimum", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string",
		} {
			if set, isBool := v[option].(bool); isBool && !set {
				delete(v, option)
			}
		}
		for _, key := range []string{"schema", "openAPIV3Schema", "items", "additionalProperties", "allOf", "anyOf", "oneOf", "not"} {
			dropFalseOptions(v[key])
		}
		properties, _ := v["properties"].(jsondiff.Object)
		for _, property := range properties {
			dropFalseOptions(property)
		}
	case jsondiff.Array:
		for _, element := range v {
			dropFalseOptions(element)
		}
	}
}

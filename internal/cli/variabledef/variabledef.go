// Package variabledef validates the definitions of a ClusterClass's variables, and accepts the same ones as upstream Cluster API.
package variabledef

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/wire/jsoncodec"
)

// These limits bound the work, and are far above what real variables need. Each CEL rule is compiled several times,
// and so is a schema for each schema above it.
const (
	maxValues = 100_000
	maxDepth  = 32
	maxRules  = 1000
)

// Validate returns the mistakes in a list of definitions. An error means that they are too large to be validated.
func Validate(ctx context.Context, variables []clusterv1.ClusterClassVariable) (field.ErrorList, error) {
	if err := checkSize(variables); err != nil {
		return nil, err
	}
	var mistakes field.ErrorList
	seen := map[string]bool{}
	for _, variable := range variables {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		path := field.NewPath("variables").Key(variable.Name)
		if problem := nameProblem(variable.Name, seen[variable.Name]); problem != "" {
			mistakes = append(mistakes, field.Invalid(path.Child("name"), variable.Name, problem))
		}
		seen[variable.Name] = true
		metadata := variable.DeprecatedV1Beta1Metadata //nolint:staticcheck // Cluster API still validates it.
		mistakes = append(mistakes, validateMetadata(path.Child("deprecatedV1Beta1Metadata"), metadata.Labels, metadata.Annotations)...)
		mistakes = append(mistakes, validateSchema(ctx, path.Child("schema", "openAPIV3Schema"), variable.Schema.OpenAPIV3Schema)...)
	}
	slices.SortStableFunc(mistakes, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return mistakes, nil
}

func nameProblem(name string, repeated bool) string {
	switch {
	case name == "":
		return "a variable needs a name"
	case name == "builtin":
		return "Cluster API uses this name for its own variable"
	case strings.Contains(name, "."):
		return "a name must not have a dot, which separates the parts of a path"
	case repeated:
		return "another variable has this name"
	}
	return ""
}

func validateMetadata(path *field.Path, labels, annotations map[string]string) field.ErrorList {
	return append(metav1validation.ValidateLabels(labels, path.Child("labels")), apivalidation.ValidateAnnotations(annotations, path.Child("annotations"))...)
}

func checkSize(variables []clusterv1.ClusterClassVariable) error {
	data, err := json.Marshal(variables)
	if err == nil {
		err = jsoncodec.CheckValueCount(data, maxValues)
	}
	if err != nil {
		return err
	}
	var rules, deepest int
	for _, variable := range variables {
		walk(variable.Schema.OpenAPIV3Schema.DeepCopy(), nil, 0, func(schema *clusterv1.JSONSchemaProps, _ *field.Path, depth int) {
			rules, deepest = rules+len(schema.XValidations), max(deepest, depth)
		})
	}
	if rules > maxRules || deepest > maxDepth {
		return fmt.Errorf("the schemas have more than %d rules, or nest more than %d deep", maxRules, maxDepth)
	}
	return nil
}

// walk calls visit with a schema and each one inside it. visit may change them.
func walk(schema *clusterv1.JSONSchemaProps, path *field.Path, depth int, visit func(schema *clusterv1.JSONSchemaProps, path *field.Path, depth int)) {
	if schema == nil {
		return
	}
	visit(schema, path, depth)
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[name]
		walk(&property, path.Child("properties").Key(name), depth+1, visit)
		schema.Properties[name] = property
	}
	walk(schema.AdditionalProperties, path.Child("additionalProperties"), depth+1, visit)
	walk(schema.Items, path.Child("items"), depth+1, visit)
	walk(schema.Not, path.Child("not"), depth+1, visit)
	for keyword, list := range map[string][]clusterv1.JSONSchemaProps{"allOf": schema.AllOf, "anyOf": schema.AnyOf, "oneOf": schema.OneOf} {
		for i := range list {
			walk(&list[i], path.Child(keyword).Index(i), depth+1, visit)
		}
	}
}

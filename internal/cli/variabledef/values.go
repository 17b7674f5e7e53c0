package variabledef

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// validateValues checks that the default, the example and the enum values of a schema fit that schema.
func validateValues(ctx context.Context, path *field.Path, schema *clusterv1.JSONSchemaProps) field.ErrorList {
	if schema.Default == nil && schema.Example == nil && len(schema.Enum) == 0 {
		return nil
	}
	converted, err := convert(schema)
	if err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	validator, _, err := validation.NewSchemaValidator(converted)
	if err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	var mistakes field.ErrorList
	rules, budget := rulesOf(converted), int64(celconfig.RuntimeCELCostBudget)
	check := func(path *field.Path, value *apiextensions.JSON) {
		if value == nil || *value == nil {
			return
		}
		found := validation.ValidateCustomResource(path, *value, validator)
		if len(found) == 0 && budget > 0 {
			found, budget = rules.Validate(ctx, path, nil, *value, nil, budget)
		}
		mistakes = append(mistakes, found...)
	}
	check(path.Child("default"), converted.Default)
	check(path.Child("example"), converted.Example)
	for i := range converted.Enum {
		check(path.Child("enum").Index(i), &converted.Enum[i])
	}
	return mistakes
}

// rulesOf returns nil, which accepts every value, unless the schema itself has rules. Only then does Cluster API
// hold an example to them, and to the rules of the schemas below.
func rulesOf(schema *apiextensions.JSONSchemaProps) *cel.Validator {
	if len(schema.XValidations) == 0 {
		return nil
	}
	structural, err := structuralschema.NewStructural(schema)
	if err != nil {
		return nil // validateSchema has reported it.
	}
	return cel.NewValidator(structural, false, celconfig.PerCallLimit)
}

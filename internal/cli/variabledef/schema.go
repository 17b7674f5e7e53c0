package variabledef

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// pathInCRD is how the API server's messages refer to the schema that crdWith wraps.
var pathInCRD = regexp.MustCompile(`spec\.validation\.openAPIV3Schema(\.properties\[value\])?`)

// validateSchema applies the API server's rules for a field of a custom resource, which Cluster API follows.
// The differences are that it allows uniqueItems, and that it also validates examples, enums and x-metadata.
func validateSchema(ctx context.Context, path *field.Path, schema clusterv1.JSONSchemaProps) field.ErrorList {
	var mistakes field.ErrorList
	forCRD := schema.DeepCopy()
	walk(forCRD, path, 0, func(s *clusterv1.JSONSchemaProps, path *field.Path, _ int) {
		mistakes = append(mistakes, validateMetadata(path.Child("x-metadata"), s.XMetadata.Labels, s.XMetadata.Annotations)...)
		s.UniqueItems = nil
		if s.XPreserveUnknownFields != nil && !*s.XPreserveUnknownFields {
			s.XPreserveUnknownFields = nil
		}
	})
	converted, err := convert(forCRD)
	if err != nil {
		return append(mistakes, field.Invalid(path, field.OmitValueType{}, err.Error()))
	}
	for _, mistake := range crdvalidation.ValidateCustomResourceDefinition(ctx, crdWith(converted)) {
		mistake.Field = pathInCRD.ReplaceAllLiteralString(mistake.Field, path.String())
		mistake.Detail = pathInCRD.ReplaceAllLiteralString(mistake.Detail, path.String())
		if rule, ok := mistake.BadValue.(apiextensions.ValidationRule); ok {
			mistake.BadValue = rule.Rule
		}
		mistakes = append(mistakes, mistake)
	}
	if len(mistakes) > 0 {
		return mistakes
	}
	mistakes = validateTopLevelRules(path.Child("x-kubernetes-validations"), converted)
	walk(schema.DeepCopy(), path, 0, func(s *clusterv1.JSONSchemaProps, path *field.Path, _ int) {
		mistakes = append(mistakes, validateValues(ctx, path, s)...)
	})
	return mistakes
}

// validateTopLevelRules compiles the rules at the top of a schema as Cluster API does, which reads the variable as if it
// were a whole resource. It then cannot be a list, and its fields apiVersion, kind and metadata have fixed types.
func validateTopLevelRules(path *field.Path, schema *apiextensions.JSONSchemaProps) (mistakes field.ErrorList) {
	if len(schema.XValidations) == 0 {
		return nil
	}
	root, err := crdvalidation.RootCELContext(schema).TypeInfo()
	if err != nil || root == nil {
		return field.ErrorList{field.Forbidden(path, "Cluster API cannot compile a rule at the top of a variable of this type: make it a field of an object")}
	}
	results, err := cel.Compile(root.Schema, root.DeclType, celconfig.PerCallLimit, environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.NewExpressionsEnvLoader())
	if err != nil {
		return field.ErrorList{field.InternalError(path, err)}
	}
	for i, result := range results {
		if problem := cmp.Or(result.Error, result.MessageExpressionError); problem != nil {
			mistakes = append(mistakes, field.Invalid(path.Index(i), schema.XValidations[i].Rule,
				"at the top of a variable, Cluster API gives apiVersion, kind and metadata the types that they have in a resource: "+problem.Detail))
		}
	}
	return mistakes
}

// convert relies on the two types having the same JSON.
func convert(schema *clusterv1.JSONSchemaProps) (*apiextensions.JSONSchemaProps, error) {
	data, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	versioned, converted := &apiextensionsv1.JSONSchemaProps{}, &apiextensions.JSONSchemaProps{}
	if err := json.Unmarshal(data, versioned); err != nil {
		return nil, err
	}
	return converted, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(versioned, converted, nil)
}

// crdWith returns a definition that is valid, apart from the schema of its field "value".
func crdWith(schema *apiextensions.JSONSchemaProps) *apiextensions.CustomResourceDefinition {
	return &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "variables.example.com"},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensions.ClusterScoped, PreserveUnknownFields: new(false),
			Names:    apiextensions.CustomResourceDefinitionNames{Plural: "variables", Singular: "variable", Kind: "Variable", ListKind: "VariableList"},
			Versions: []apiextensions.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true}},
			Validation: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{
				Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{"value": *schema},
			}},
		},
		Status: apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{"v1"}},
	}
}

package variables

import (
	"context"
	"encoding/json"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// valueField holds a variable's value in an object, because the API server's libraries work only on objects.
const valueField = "value"

// schema defaults and validates the values of one variable, with the libraries that the API server uses for custom resources.
type schema struct {
	hasDefault bool
	structural *structuralschema.Structural
	validator  validation.SchemaValidator
	// rules is nil if the schema has no CEL rule.
	rules *cel.Validator
}

func compile(definition jsondiff.Value) (*schema, error) {
	source := jsontree.At(definition, "schema.openAPIV3Schema")
	data, err := json.Marshal(jsondiff.Object{"type": "object", "properties": jsondiff.Object{valueField: source}})
	if err != nil {
		return nil, err
	}
	var versioned apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal(data, &versioned); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&versioned, &props, nil); err != nil {
		return nil, err
	}
	s := &schema{hasDefault: jsontree.At(source, "default") != nil}
	if s.structural, err = structuralschema.NewStructural(&props); err != nil {
		return nil, err
	}
	if s.validator, _, err = validation.NewSchemaValidator(new(props.Properties[valueField])); err != nil {
		return nil, err
	}
	s.rules = cel.NewValidator(s.structural, false, celconfig.PerCallLimit)
	return s, nil
}

// withDefaults fills in the defaults at every depth. Like upstream, it reads every number as a float64.
func (s *schema) withDefaults(raw []byte) ([]byte, error) {
	var value jsondiff.Value
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &value); err != nil {
			return nil, err
		}
	}
	object := jsondiff.Object{valueField: value}
	defaulting.Default(object, s.structural)
	return json.Marshal(object[valueField])
}

// validate checks a value. old is the value that it replaces, or nil. path is that of the variable.
func (s *schema) validate(ctx context.Context, path *field.Path, raw, old []byte) field.ErrorList {
	object, err := inObject(raw)
	if err != nil {
		return field.ErrorList{field.Invalid(path.Child(valueField), field.OmitValueType{}, err.Error())}
	}
	errs := validation.ValidateCustomResource(path.Child(valueField), object[valueField], s.validator)
	for _, err := range errs {
		err.Detail = strings.TrimSpace(strings.Replace(err.Detail, " in body ", " ", 1))
	}
	for _, unknown := range pruning.PruneWithOptions(object, s.structural, false, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs = append(errs, field.Forbidden(path.Child(unknown), "the variable's schema has no such field"))
	}
	if len(errs) > 0 || s.rules == nil {
		return errs
	}
	oldObject, _ := inObject(old) // without it, the rules that use oldSelf are skipped
	errs, _ = s.rules.Validate(ctx, path, s.structural, object, oldObject, celconfig.RuntimeCELCostBudget)
	return errs
}

func inObject(raw []byte) (jsondiff.Object, error) {
	var value jsondiff.Value
	if err := utiljson.Unmarshal(raw, &value); err != nil {
		return nil, err
	}
	return jsondiff.Object{valueField: value}, nil
}

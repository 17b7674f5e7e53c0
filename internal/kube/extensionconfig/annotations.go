package extensionconfig

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/json"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

var selectorOperators = map[selection.Operator]metav1.LabelSelectorOperator{
	selection.Equals: metav1.LabelSelectorOpIn, selection.DoubleEquals: metav1.LabelSelectorOpIn, selection.In: metav1.LabelSelectorOpIn,
	selection.NotEquals: metav1.LabelSelectorOpNotIn, selection.NotIn: metav1.LabelSelectorOpNotIn,
	selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
}

// IsAudited reports whether the config asks for audit mode.
func IsAudited(config *runtimev1.ExtensionConfig) bool {
	return config.Annotations[runtimev1.AuditAnnotation] == "true"
}

// AnnotationProblems says which of our annotations are malformed, and what is done instead. That never opens a gate.
func AnnotationProblems(config *runtimev1.ExtensionConfig) []string {
	var problems []string
	add := func(key string, err error, instead string) {
		if err != nil {
			problems = append(problems, fmt.Sprintf("the annotation %s is malformed, so %s: %.500s", key, instead, err))
		}
	}
	_, err := annotatedRequirements(config)
	add(runtimev1.ObjectSelectorAnnotation, err, "it leaves out no object")
	_, err = annotatedOverrides(config)
	add(runtimev1.HandlerOverridesAnnotation, err, "handlers get the failurePolicy Fail")
	if value, set := config.Annotations[runtimev1.AuditAnnotation]; set && value != "true" && value != "false" {
		add(runtimev1.AuditAnnotation, errors.New(`it must be "true" or "false"`), "the handlers can block")
	}
	return problems
}

// ObjectSelector combines the field with the annotation.
func ObjectSelector(config *runtimev1.ExtensionConfig) *metav1.LabelSelector {
	requirements, _ := annotatedRequirements(config) // AnnotationProblems reports it
	if len(requirements) == 0 {
		return config.Spec.ObjectSelector
	}
	selector := &metav1.LabelSelector{}
	if config.Spec.ObjectSelector != nil {
		config.Spec.ObjectSelector.DeepCopyInto(selector)
	}
	selector.MatchExpressions = append(selector.MatchExpressions, requirements...)
	return selector
}

// annotatedRequirements does not use metav1.ParseToLabelSelector, which refuses != and keeps only one value of a repeated key.
func annotatedRequirements(config *runtimev1.ExtensionConfig) ([]metav1.LabelSelectorRequirement, error) {
	parsed, err := labels.ParseToRequirements(config.Annotations[runtimev1.ObjectSelectorAnnotation])
	if err != nil {
		return nil, err
	}
	var requirements []metav1.LabelSelectorRequirement
	for _, r := range parsed {
		operator, known := selectorOperators[r.Operator()]
		if !known {
			return nil, fmt.Errorf("a label selector cannot compare numbers, as in %s", r.String())
		}
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: r.Values().List()})
	}
	return requirements, nil
}

// UnusedOverrides says which overrides, in the field or the annotation, name none of the handlers.
func UnusedOverrides(config *runtimev1.ExtensionConfig, handlers []runtimeregistry.Handler) []string {
	var unused []string
	check := func(where string, overrides []runtimev1.HandlerOverride) {
		for i, o := range overrides {
			if !slices.ContainsFunc(handlers, func(h runtimeregistry.Handler) bool { return h.Name == ShortName(config, o.Name) }) {
				unused = append(unused, fmt.Sprintf("%s[%d]: the extension has no handler %s", where, i, o.Name))
			}
		}
	}
	annotated, _ := annotatedOverrides(config) // AnnotationProblems reports it
	check("spec.handlerOverrides", config.Spec.HandlerOverrides)
	check(runtimev1.HandlerOverridesAnnotation, annotated)
	return unused
}

func annotatedOverrides(config *runtimev1.ExtensionConfig) ([]runtimev1.HandlerOverride, error) {
	text, set := config.Annotations[runtimev1.HandlerOverridesAnnotation]
	if !set {
		return nil, nil
	}
	var overrides []runtimev1.HandlerOverride
	strictErrs, err := json.UnmarshalStrict([]byte(text), &overrides)
	if err = errors.Join(append(strictErrs, err)...); err != nil {
		return nil, fmt.Errorf(`it must be JSON such as [{"name": "backup", "timeoutSeconds": 20, "failurePolicy": "Fail"}]: %w`, err)
	}
	seen := map[string]bool{}
	for _, o := range overrides {
		name := ShortName(config, o.Name)
		problems := protocol.ValidateHandler(name, time.Duration(o.TimeoutSeconds)*time.Second, o.FailurePolicy)
		if seen[name] {
			problems = append(problems, "name is used twice")
		}
		if seen[name] = true; len(problems) > 0 {
			return nil, fmt.Errorf("handler %.128q: %s", o.Name, problems[0])
		}
	}
	return overrides, nil
}

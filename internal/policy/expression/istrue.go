package expression

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var isTrueFunction = cel.Function("isTrue", cel.Overload("isTrue_dyn_string", []*cel.Type{cel.DynType, cel.StringType}, cel.BoolType,
	cel.BinaryBinding(func(object, conditionType ref.Val) ref.Val {
		fields, isObject := object.Value().(map[string]any)
		name, isString := conditionType.Value().(string)
		if !isObject || !isString {
			return types.NewErr("isTrue needs an object and the type of a condition")
		}
		return types.Bool(isTrue(fields, name))
	})))

// isTrue reports whether an object has a condition that is True and not older than its spec.
func isTrue(object map[string]any, conditionType string) bool {
	status, _ := object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	for _, item := range conditions {
		condition, _ := item.(map[string]any)
		if condition["type"] != conditionType {
			continue
		}
		observed, known := condition["observedGeneration"].(int64)
		if !known {
			// Deployments and other built-in kinds have the field only on the status.
			observed, known = status["observedGeneration"].(int64)
		}
		generation, _, _ := unstructured.NestedInt64(object, "metadata", "generation")
		return condition["status"] == "True" && (!known || observed >= generation)
	}
	return false
}

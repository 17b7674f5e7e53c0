package protocol

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// ValidateHandler returns one message for each rule of the protocol that a handler breaks.
// A zero timeout and an empty policy are valid: they select the defaults.
func ValidateHandler(name string, timeout time.Duration, policy hooks.FailurePolicy) []string {
	var problems []string
	if len(validation.IsDNS1123Label(name)) > 0 {
		problems = append(problems, "name must be a DNS-1123 label: at most 63 lower-case letters, digits and dashes")
	}
	if timeout < 0 || timeout > MaxTimeout {
		problems = append(problems, fmt.Sprintf("timeoutSeconds %.10g must be between 0 and %.0f", timeout.Seconds(), MaxTimeout.Seconds()))
	}
	if policy != "" && policy != hooks.FailurePolicyFail && policy != hooks.FailurePolicyIgnore {
		problems = append(problems, fmt.Sprintf("failurePolicy %.70q must be Fail or Ignore", policy))
	}
	return problems
}

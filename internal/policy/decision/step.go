package decision

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

// The types of step, named as their fields are.
const (
	TypeCheck    = "check"
	TypeWindow   = "window"
	TypeApproval = "approval"
	TypeLimit    = "limit"
	TypeJob      = "job"
)

// Step is a compiled step.
type Step struct {
	Name, Type string
	// Hash changes when the step is edited.
	Hash string
	rule rule
}

// CanBeAssumed reports whether the step waits for something that Input.Assume can stand for.
func (s *Step) CanBeAssumed() bool {
	if check, ok := s.rule.(*checkRule); ok {
		return check.hold > 0
	}
	return s.Type != TypeWindow
}

// rule is what one type of step does.
type rule interface {
	// evaluate can change e.run, which is how it asks the leader for a Job or a slot.
	evaluate(ctx context.Context, e *evaluation, step *Step) outcome
}

type outcome struct {
	state     policyv1.StepState
	message   string
	trueSince time.Time
}

func met(format string, args ...any) outcome {
	return outcome{state: policyv1.StepMet, message: fmt.Sprintf(format, args...)}
}

func waiting(format string, args ...any) outcome {
	return outcome{state: policyv1.StepWaiting, message: fmt.Sprintf(format, args...)}
}

// assumed is the outcome of a step that `policy test --assume` names.
var assumed = met("assumed")

func (c *compiler) step(source *policyv1.Step, path *field.Path) *Step {
	step := &Step{Name: source.Name, Hash: hashOf(source)}
	c.dnsLabel(source.Name, path.Child("name"))
	var types []string
	use := func(stepType string, r rule) {
		step.Type, step.rule, types = stepType, r, append(types, stepType)
	}
	if source.Check != nil {
		use(TypeCheck, c.check(source.Check, path.Child(TypeCheck)))
	}
	if source.Window != nil {
		use(TypeWindow, c.window(source.Window, path.Child(TypeWindow)))
	}
	if source.Approval != nil {
		use(TypeApproval, c.approval(source.Approval, path.Child(TypeApproval)))
	}
	if source.Limit != nil {
		use(TypeLimit, c.limit(source.Limit, path.Child(TypeLimit)))
	}
	if source.Job != nil {
		use(TypeJob, c.job(source.Job, path.Child(TypeJob)))
	}
	if len(types) == 0 {
		c.fail(field.Required(path, "a step needs one of check, window, approval, limit and job; write an approval as `approval: {}`"))
	} else if len(types) > 1 {
		c.fail(field.Forbidden(path, "it has "+strings.Join(types, " and ")+": make each a step of its own"))
	}
	return step
}

func (c *compiler) dnsLabel(value string, path *field.Path) {
	if len(validation.IsDNS1123Label(value)) > 0 {
		c.fail(field.Invalid(path, value, "must have 1 to 63 lower case letters, digits or inner hyphens"))
	}
}

// duration returns fallback if the field is not set.
func (c *compiler) duration(source policyv1.Duration, fallback, least time.Duration, path *field.Path) time.Duration {
	if source == "" {
		return fallback
	}
	d, err := time.ParseDuration(string(source))
	if err != nil {
		c.fail(field.Invalid(path, source, "must be in hours, minutes and seconds, such as 168h or 1h30m"))
	} else if d < least {
		c.fail(field.Invalid(path, source, "must be at least "+least.String()))
	}
	return d
}

// hashOf is stored in HookRuns, so it must give the same result in every release. New fields of a step need omitempty.
func hashOf[T *policyv1.Step | []string](value T) string {
	encoded, _ := json.Marshal(value) // these types can always be encoded
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}

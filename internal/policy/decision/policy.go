package decision

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/expression"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

// These repeat the limits of the CRD, for policies that come from a file.
const (
	maxSteps           = 16
	maxExpressionBytes = 4096
)

// Policy is a compiled HookPolicy. It is safe for concurrent use.
type Policy struct {
	Name  string
	Hooks []string
	Audit bool
	Steps []*Step
	// Namespaces and Clusters are its selectors.
	Namespaces, Clusters labels.Selector
	// Errors says what is wrong with the policy. With errors, it blocks every call that it selects.
	Errors field.ErrorList

	when programs[bool]
}

// programs has one expression, compiled for each of a policy's hooks. It is nil if there is no expression.
type programs[T bool | string] map[string]*expression.Program[T]

// compiler collects the errors of one policy.
type compiler struct {
	hooks []hookcall.Hook
	errs  field.ErrorList
}

// Compile always returns a policy. See Policy.Errors.
func Compile(source *policyv1.HookPolicy) *Policy {
	spec, path, c := &source.Spec, field.NewPath("spec"), &compiler{}
	p := &Policy{Name: source.Name, Hooks: slices.Clone(spec.Hooks), Audit: spec.Mode == policyv1.ModeAudit}
	c.findHooks(spec.Hooks, path.Child("hooks"))
	if modes := []policyv1.Mode{policyv1.ModeEnforce, policyv1.ModeAudit}; spec.Mode != "" && !slices.Contains(modes, spec.Mode) {
		c.fail(field.NotSupported(path.Child("mode"), spec.Mode, modes))
	}
	p.Namespaces = c.selector(spec.NamespaceSelector, path.Child("namespaceSelector"))
	p.Clusters = c.selector(spec.ClusterSelector, path.Child("clusterSelector"))
	p.when = compileExpression[bool](c, spec.When, false, path.Child("when"))

	if len(spec.Steps) == 0 {
		c.fail(field.Required(path.Child("steps"), "a policy needs at least one step"))
	} else if len(spec.Steps) > maxSteps {
		c.fail(field.TooMany(path.Child("steps"), len(spec.Steps), maxSteps))
	}
	for i := range spec.Steps[:min(len(spec.Steps), maxSteps)] {
		at := path.Child("steps").Index(i)
		step := c.step(&spec.Steps[i], at)
		if p.Step(step.Name) != nil {
			c.fail(field.Duplicate(at.Child("name"), step.Name))
		}
		if step.Type == TypeLimit && p.Limit() > 0 {
			c.fail(field.Forbidden(at.Child("limit"), "a policy can have only one limit step"))
		}
		p.Steps = append(p.Steps, step)
	}
	p.Errors = c.errs
	return p
}

// Selects reports whether the selectors match a Cluster and its namespace.
func (p *Policy) Selects(namespace, cluster labels.Set) bool {
	return p.Clusters.Matches(cluster) && p.Namespaces.Matches(namespace)
}

// Step returns the step with this name, or nil.
func (p *Policy) Step(name string) *Step {
	if i := slices.IndexFunc(p.Steps, func(s *Step) bool { return s.Name == name }); i >= 0 {
		return p.Steps[i]
	}
	return nil
}

// Limit returns how many Clusters may upgrade at once, or 0 if the policy has no limit step.
func (p *Policy) Limit() int {
	for _, step := range p.Steps {
		if limit, ok := step.rule.(*limitRule); ok {
			return limit.max
		}
	}
	return 0
}

func (c *compiler) fail(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

func (c *compiler) findHooks(names []string, path *field.Path) {
	if len(names) == 0 {
		c.fail(field.Required(path, "a policy needs at least one hook"))
	}
	for i, name := range names {
		hook, ok := hookcall.Find(name)
		if !ok {
			c.fail(field.NotSupported(path.Index(i), name, hookcall.Names()))
			return
		}
		if slices.Index(names, name) < i {
			c.fail(field.Duplicate(path.Index(i), name))
			return
		}
		c.hooks = append(c.hooks, hook)
	}
}

// selector matches everything if it is missing or invalid, so that a mistake cannot open a gate.
func (c *compiler) selector(source *metav1.LabelSelector, path *field.Path) labels.Selector {
	if source == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(source)
	if err != nil {
		c.fail(field.Invalid(path, field.OmitValueType{}, err.Error()))
		return labels.Everything()
	}
	return selector
}

func compileExpression[T bool | string](c *compiler, source string, withObjects bool, path *field.Path) programs[T] {
	if source == "" {
		return nil
	}
	if len(source) > maxExpressionBytes {
		c.fail(field.TooLong(path, "", maxExpressionBytes))
		return nil
	}
	compiled := programs[T]{}
	for _, hook := range c.hooks {
		program, err := expression.Compile[T](expression.Scope{Request: hook.Request, Objects: withObjects}, source)
		if err != nil {
			if len(c.hooks) > 1 {
				err = fmt.Errorf("for %s: %w", hook.Name, err)
			}
			c.fail(field.Invalid(path, field.OmitValueType{}, err.Error()))
			return nil
		}
		compiled[hook.Name] = program
	}
	return compiled
}

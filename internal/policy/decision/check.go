package decision

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/expression"
)

// Query says which objects a check reads.
type Query struct {
	Workload bool
	Kind     schema.GroupVersionKind
	// Namespace is empty for all namespaces. It does not apply to a kind that has none.
	Namespace string
	// Name is empty for any name.
	Name     string
	Selector labels.Selector
}

func (q Query) String() string {
	text := q.Kind.Kind
	if q.Name != "" {
		text += " " + q.Name
	}
	if !q.Selector.Empty() {
		text += " with " + q.Selector.String()
	}
	if q.Namespace != "" {
		text += " in namespace " + q.Namespace
	}
	if q.Workload {
		text += " in the workload cluster"
	}
	return text
}

type checkRule struct {
	source     *policyv1.CheckStep
	query      Query
	expression programs[bool]
	message    programs[string]
	hold       time.Duration
}

func (c *compiler) check(source *policyv1.CheckStep, path *field.Path) *checkRule {
	r, withObjects := &checkRule{source: source.DeepCopy()}, source.Objects != nil
	if source.Expression == "" {
		c.fail(field.Required(path.Child("expression"), ""))
	}
	r.expression = compileExpression[bool](c, source.Expression, withObjects, path.Child("expression"))
	r.message = compileExpression[string](c, source.MessageExpression, withObjects, path.Child("messageExpression"))
	r.hold = c.duration(source.For, 0, time.Second, path.Child("for"))
	if withObjects {
		r.query = c.query(source.Objects, path.Child("objects"))
	}
	return r
}

func (c *compiler) query(source *policyv1.ObjectSelector, path *field.Path) Query {
	groupVersion, err := schema.ParseGroupVersion(source.APIVersion)
	if err != nil || groupVersion.Version == "" || strings.Contains(groupVersion.Version, ".") {
		c.fail(field.Invalid(path.Child("apiVersion"), source.APIVersion, "must be a group and a version, such as apps/v1, or v1"))
	}
	if source.Kind == "" {
		c.fail(field.Required(path.Child("kind"), ""))
	}
	if source.Name != "" && source.Selector != nil {
		c.fail(field.Forbidden(path.Child("selector"), "cannot be combined with name"))
	}
	if source.Namespace != "" {
		c.dnsLabel(source.Namespace, path.Child("namespace"))
		if source.AllNamespaces {
			c.fail(field.Forbidden(path.Child("allNamespaces"), "cannot be combined with namespace"))
		}
	}
	if source.In != "" && source.In != policyv1.LocationManagement && source.In != policyv1.LocationWorkload {
		c.fail(field.NotSupported(path.Child("in"), source.In, []policyv1.Location{policyv1.LocationManagement, policyv1.LocationWorkload}))
	}
	return Query{
		Workload: source.In == policyv1.LocationWorkload, Kind: groupVersion.WithKind(source.Kind),
		Namespace: source.Namespace, Name: source.Name, Selector: c.selector(source.Selector, path.Child("selector")),
	}
}

func (r *checkRule) evaluate(ctx context.Context, e *evaluation, step *Step) outcome {
	result := r.evaluateOnce(ctx, e)
	if result.state != policyv1.StepMet || r.hold == 0 {
		return result
	}
	if e.assumes(step) {
		return met("true, and assumed to have been for %s", r.source.For)
	}
	since := e.Now
	if previous := e.previous(step); !previous.TrueSince.IsZero() {
		since = previous.TrueSince.Time
	}
	if until := since.Add(r.hold); e.Now.Before(until) {
		result = waiting("the check is true, and must stay true for %s, until %s", r.source.For, until.UTC().Format(time.RFC3339))
	}
	result.trueSince = since
	return result
}

func (r *checkRule) evaluateOnce(ctx context.Context, e *evaluation) outcome {
	variables := e.variables()
	if objects := r.source.Objects; objects != nil {
		query := r.query
		if !objects.AllNamespaces {
			query.Namespace = cmp.Or(query.Namespace, e.Call.Cluster.Namespace)
		}
		var err error
		if variables.Objects, err = e.Read(ctx, query); err != nil {
			return outcome{state: policyv1.StepError, message: fmt.Sprintf("cannot read %s: %s", query, err)}
		}
		if len(variables.Objects) == 0 && !objects.AllowEmpty {
			return waiting("found no %s", query)
		}
	}
	isTrue, err := r.expression[e.Call.Hook].Evaluate(ctx, variables)
	if err != nil {
		return outcome{state: policyv1.StepError, message: "the expression failed: " + err.Error()}
	}
	if !isTrue {
		return waiting("%s", r.explain(ctx, e.Call.Hook, variables))
	}
	return met("")
}

func (r *checkRule) explain(ctx context.Context, hook string, variables expression.Variables) string {
	fallback := cmp.Or(r.source.Message, "this is not true: "+strings.Join(strings.Fields(r.source.Expression), " "))
	if r.message == nil {
		return fallback
	}
	message, err := r.message[hook].Evaluate(ctx, variables)
	if err != nil {
		return fmt.Sprintf("%s (messageExpression failed: %s)", fallback, err)
	}
	return cmp.Or(message, fallback)
}

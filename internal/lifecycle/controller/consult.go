package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	runtimeregistry "github.com/capi-runtime/runtime-sdk/exp/runtime/registry"
	"github.com/capi-runtime/runtime-sdk/internal/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

const (
	firstFailureRetry = time.Second
	maxFailureRetry   = time.Minute
	// maxBlock bounds retryAfterSeconds, which can say 68 years.
	maxBlock = 24 * time.Hour
	// passValidity lets a write that met a conflict be tried again without another call.
	passValidity = 10 * time.Second
)

// verdict is what the extensions last said about a Cluster. It stands until askAgain, while the question is the same.
type verdict struct {
	question question
	askAgain time.Time

	passed bool
	report report
	// holders are the handlers that block or fail. An empty name stands for a call that reached none.
	holders []string
	since   time.Time

	failureRetry time.Duration
	notices      []kubeevents.Event
}

// question is all that an answer may depend on. Our own condition is not in it, so a changing message causes no loop.
type question struct {
	operation  machine.Operation
	cluster    string
	extensions []*runtimeregistry.Entry
}

func (r *reconciler) question(o *observation, op machine.Operation) (question, error) {
	snapshot, err := r.Hooks.Registry().Snapshot()
	if err != nil {
		return question{}, err
	}
	c := o.cluster
	extensions := slices.AppendSeq(slices.Collect(snapshot.Serving(hooks.Group, string(op.Hook))), snapshot.Undiscovered(hooks.Group, string(op.Hook)))
	return question{
		operation: op,
		cluster:   fmt.Sprint(c.UID, c.Generation, c.Labels, c.Annotations, o.namespace.Labels),
		extensions: slices.DeleteFunc(extensions, func(e *runtimeregistry.Entry) bool {
			return !e.SelectsObject(c.Labels) || !e.SelectsNamespace(o.namespace.Labels)
		}),
	}, nil
}

func (q question) equals(other question) bool {
	return q.operation == other.operation && q.cluster == other.cluster && slices.Equal(q.extensions, other.extensions)
}

// consult returns the standing verdict on an operation, or calls the hook for a new one.
func (r *reconciler) consult(ctx context.Context, o *observation, op machine.Operation) (verdict, error) {
	key := client.ObjectKeyFromObject(o.cluster)
	last := r.verdicts.get(key)
	if last.question.operation != op {
		last = verdict{}
		if err := r.checkRegistry(ctx); err != nil {
			return verdict{}, err
		}
	}
	q, err := r.question(o, op)
	if err != nil {
		return verdict{}, err
	}
	if last.question.equals(q) && time.Now().Before(last.askAgain) {
		return last, nil
	}

	answers, err := call(ctx, r.Hooks, o.cluster, op)
	if ctx.Err() != nil {
		return verdict{}, ctx.Err()
	}
	v := judge(op, answers, err, last.failureRetry)
	v.question = q
	v.since = transitionTime(objects.Condition(o.cluster), v.report).Time
	for _, notice := range v.notices {
		if !slices.Contains(last.notices, notice) {
			kubeevents.Record(r.recorder, o.cluster, notice)
		}
	}
	r.verdicts.put(key, v)
	// The registry's watcher wakes only Clusters that have a verdict, and this one had none during the call.
	if now, _ := r.question(o, op); !v.passed && !now.equals(q) {
		v.askAgain = time.Now()
	}
	return v, nil
}

// errRegistryBehind passes within moments, unless the watch on ExtensionConfigs is broken.
var errRegistryBehind = errors.New("the registry has not seen every ExtensionConfig yet")

// checkRegistry keeps a Cluster that was applied together with its ExtensionConfig from arriving first, and passing unasked.
func (r *reconciler) checkRegistry(ctx context.Context) error {
	configs := &metav1.PartialObjectMetadataList{}
	configs.SetGroupVersionKind(runtimev1.GroupVersion.WithKind("ExtensionConfigList"))
	if err := r.Client.List(ctx, configs, client.MatchingLabelsSelector{Selector: r.Extensions}); err != nil {
		return fmt.Errorf("listing ExtensionConfigs: %w", err)
	}
	snapshot, err := r.Hooks.Registry().Snapshot()
	if err != nil {
		return err
	}
	for _, config := range configs.Items {
		if _, seen := snapshot.Get(config.Name); !seen && config.DeletionTimestamp == nil {
			return errRegistryBehind
		}
	}
	return nil
}

// judge turns the result of a call into a verdict.
func judge(op machine.Operation, answers []answer, err error, lastFailureRetry time.Duration) verdict {
	v := verdict{report: answersReport(op, answers, err), notices: notices(op, answers)}
	wait := maxBlock
	for _, a := range answers {
		if a.retryAfterSeconds > 0 {
			wait = min(wait, time.Duration(a.retryAfterSeconds)*time.Second)
		}
		if a.holds() {
			v.holders = append(v.holders, a.handler)
		}
	}
	if err != nil && len(v.holders) == 0 {
		v.holders = []string{""}
	}
	backoff, inBackoff := runtimeclient.RetryAfter(err)
	switch {
	case errors.Is(err, runtimeclient.ErrNotReady):
		wait = maxFailureRetry // discovery changes the registry, and that ends the wait
	case inBackoff:
		wait, v.failureRetry = backoff, lastFailureRetry
	case err != nil:
		v.failureRetry = min(max(2*lastFailureRetry, firstFailureRetry), maxFailureRetry)
		wait = v.failureRetry
	case len(v.holders) == 0:
		v.passed, wait = true, passValidity
	}
	v.askAgain = time.Now().Add(wait)
	return v
}

func (a answer) holds() bool { return a.retryAfterSeconds > 0 || a.err != nil && !a.ignored }

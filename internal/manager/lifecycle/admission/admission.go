// Package admission has the webhooks that set holds, keep them in place, and protect a Cluster's parts from deletion.
// Our own writes never reach them: see the match conditions in config/webhook.
package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/kube/kubeevents"
	"github.com/capi-runtime/runtime-sdk/internal/kube/throttle"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/audit"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/gate"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/objects"
	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Webhooks decides on admission requests.
type Webhooks struct {
	// Disabled admits everything, as no controller runs that would release a hold.
	Disabled bool
	Filter   objects.Filter
	// Client must not read from a cache: a stale Cluster would let a deletion through.
	Client client.Client
	Hooks  *runtimeclient.Client
	// RegistryCheck must succeed before the registry of Hooks is trusted to let something pass.
	RegistryCheck *gate.RegistryCheck
	Scheduler     *gate.Scheduler
	Clusters      *objects.ClusterIndex
	Events        *kubeevents.Sender
	Auditor       *audit.Auditor

	// These are set by Register.
	callLimit      *throttle.Buckets[types.UID]
	conditionLimit gate.ConditionLimit
	recentWrites   *cache.LRUExpireCache
}

// Register serves the webhooks at the paths that config/webhook names.
func (w *Webhooks) Register(server webhook.Server) {
	w.callLimit, w.conditionLimit = throttle.NewBuckets[types.UID](callInterval, callBurst), gate.NewConditionLimit()
	w.recentWrites = cache.NewLRUExpireCache(maxRecentWrites)
	for path, decide := range map[string]func(context.Context, admission.Request) (admission.Response, error){
		"/lifecycle/cluster":       w.admitCluster,
		"/lifecycle/control-plane": w.admitPart,
		"/lifecycle/workers":       w.admitPart,
		"/lifecycle/verify":        w.verifyPart,
		"/lifecycle/delete":        w.admitDeletion,

		"/lifecycle/machine":                w.admitMachine,
		"/lifecycle/machine-delete":         w.admitMachineDeletion,
		"/lifecycle/machine-infrastructure": w.admitInfrastructureDeletion,
	} {
		server.Register(path, &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, req admission.Request) admission.Response {
			if w.Disabled {
				return admission.Allowed("")
			}
			response, err := decide(ctx, req)
			if refusal, ok := errors.AsType[denial](err); ok {
				return admission.Denied(string(refusal))
			}
			if err != nil {
				return admission.Errored(http.StatusInternalServerError, err)
			}
			return response
		})})
	}
}

// denial is a refusal on purpose, as opposed to a failure to decide.
type denial string

func (d denial) Error() string { return string(d) }

func denyf(format string, args ...any) error { return denial(fmt.Sprintf(format, args...)) }

// patched admits the request with change made to its object.
func patched(req admission.Request, change func(*unstructured.Unstructured), warnings ...string) (admission.Response, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(req.Object.Raw); err != nil {
		return admission.Response{}, err
	}
	change(object)
	changed, err := json.Marshal(object)
	return admission.PatchResponseFromRaw(req.Object.Raw, changed).WithWarnings(warnings...), err
}

// The verbs on lifecyclehooks, a resource that exists only in RBAC rules. It is in a group
// of our own, so that a role with every verb on Clusters does not include them.
const (
	verbSkip = "skip"
	verbMove = "move"
)

func (w *Webhooks) may(ctx context.Context, req admission.Request, verb string) (bool, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: req.UserInfo.Username, UID: req.UserInfo.UID, Groups: req.UserInfo.Groups,
		Extra:              map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: req.Namespace, Verb: verb, Group: objects.Group, Resource: "lifecyclehooks"},
	}}
	for key, values := range req.UserInfo.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := w.Client.Create(ctx, review); err != nil {
		return false, fmt.Errorf("checking the permission to %s: %w", verb, err)
	}
	return review.Status.Allowed, nil
}

// checkSkip denies a request that sets skip-hook to anything but known hooks, or without the permission.
func (w *Webhooks) checkSkip(ctx context.Context, req admission.Request, known []plan.Hook, old, object metav1.Object) error {
	const key = runtimev1.SkipHookAnnotation
	if skip, set := object.GetAnnotations()[key]; set && skip != old.GetAnnotations()[key] {
		if _, valid := plan.ParseHooks(skip, known); !valid {
			return denyf("the annotation %s is %.64q, and must be one of %v, or several separated by commas", key, skip, known)
		}
	}
	return w.requireFor(ctx, req, verbSkip, key, old, object)
}

// requireFor denies a request that sets or changes an annotation without the permission for it.
func (w *Webhooks) requireFor(ctx context.Context, req admission.Request, verb, annotation string, old, object metav1.Object) error {
	value, set := object.GetAnnotations()[annotation]
	if oldValue, wasSet := old.GetAnnotations()[annotation]; !set || wasSet && value == oldValue {
		return nil
	}
	return w.require(ctx, req, verb, "set the annotation "+annotation)
}

func (w *Webhooks) require(ctx context.Context, req admission.Request, verb, action string) error {
	allowed, err := w.may(ctx, req, verb)
	if err != nil || allowed {
		return err
	}
	return denyf("user %q cannot %s lifecyclehooks in API group %q in namespace %q: required to %s",
		req.UserInfo.Username, verb, objects.Group, req.Namespace, action)
}

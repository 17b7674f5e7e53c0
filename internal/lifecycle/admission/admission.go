// Package admission holds the webhooks that put holds on, keep them on, and guard a Cluster's parts from deletion.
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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	runtimeclient "github.com/capi-runtime/runtime-sdk/exp/runtime/client"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

// Webhooks decides on admission requests.
type Webhooks struct {
	// Disabled admits everything, as no controller runs that would release a hold.
	Disabled bool
	Filter   objects.Filter
	// Client must not read from a cache: a stale Cluster would let a deletion through.
	Client client.Client
	Hooks  *runtimeclient.Client
}

// Register serves the webhooks at the paths that config/webhook names.
func (w *Webhooks) Register(server webhook.Server) {
	for path, decide := range map[string]func(context.Context, admission.Request) (admission.Response, error){
		"/lifecycle/cluster":       w.admitCluster,
		"/lifecycle/control-plane": w.admitControlPlane,
		"/lifecycle/delete":        w.admitDeletion,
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

// requireFor denies a request that sets or changes an annotation without the permission for it.
func (w *Webhooks) requireFor(ctx context.Context, req admission.Request, verb, annotation string, old, object metav1.Object) error {
	value, set := object.GetAnnotations()[annotation]
	if oldValue, wasSet := old.GetAnnotations()[annotation]; !set || wasSet && value == oldValue {
		return nil
	}
	return w.require(ctx, req, verb, "the annotation "+annotation)
}

func (w *Webhooks) require(ctx context.Context, req admission.Request, verb, what string) error {
	allowed, err := w.may(ctx, req, verb)
	if err != nil || allowed {
		return err
	}
	return denyf("%s gets past lifecycle hooks, so it needs the verb %s on lifecyclehooks.%s in namespace %s, which %s lacks",
		what, verb, objects.Group, req.Namespace, req.UserInfo.Username)
}

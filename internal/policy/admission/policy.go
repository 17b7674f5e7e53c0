// Package admission has the webhooks that refuse a bad HookPolicy, and that record who approves or retries a HookRun.
package admission

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

// Register adds both webhooks to a server. c must not read from a cache.
func Register(server webhook.Server, c client.Client) {
	server.Register("/validate-hookpolicy", admission.WithValidator[*policyv1.HookPolicy](c.Scheme(), policyValidator{}))
	server.Register("/mutate-hookrun", admission.WithDefaulter[*policyv1.HookRun](c.Scheme(), runRecorder{c}))
}

type policyValidator struct{}

func (policyValidator) ValidateCreate(_ context.Context, source *policyv1.HookPolicy) (admission.Warnings, error) {
	policy := decision.Compile(source)
	if len(policy.Errors) > 0 {
		return nil, apierrors.NewInvalid(policyv1.GroupVersion.WithKind("HookPolicy").GroupKind(), source.Name, policy.Errors)
	}
	limit := slices.IndexFunc(policy.Steps, func(s *decision.Step) bool { return s.Type == decision.TypeLimit })
	if limit >= 0 && slices.ContainsFunc(policy.Steps[limit:], func(s *decision.Step) bool { return s.Type == decision.TypeApproval || s.Type == decision.TypeWindow }) {
		return admission.Warnings{"a Cluster keeps its slot while it waits for a later approval or window: consider moving the limit after them"}, nil
	}
	return nil, nil
}

// ValidateUpdate lets the metadata of an invalid policy change, so that its finalizers can be removed.
func (v policyValidator) ValidateUpdate(ctx context.Context, old, updated *policyv1.HookPolicy) (admission.Warnings, error) {
	if equality.Semantic.DeepEqual(old.Spec, updated.Spec) {
		return nil, nil
	}
	return v.ValidateCreate(ctx, updated)
}

func (policyValidator) ValidateDelete(context.Context, *policyv1.HookPolicy) (admission.Warnings, error) {
	return nil, nil
}

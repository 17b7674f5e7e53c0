package admission

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

// maxRecords is how many approvals and retries a run keeps. It is twice the number of steps that a policy can have.
const maxRecords = 32

// runRecorder is the only writer of a run's approvals and retries. It makes them from an annotation and the authenticated user.
type runRecorder struct{ client client.Client }

func (r runRecorder) Default(ctx context.Context, run *policyv1.HookRun) error {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return err
	}
	old := &policyv1.HookRun{Spec: policyv1.HookRunSpec{Policy: run.Spec.Policy, Operation: run.Spec.Operation}}
	if request.Operation == admissionv1.Update {
		old = &policyv1.HookRun{}
		if err := json.Unmarshal(request.OldObject.Raw, old); err != nil {
			return err
		}
	}
	if !equality.Semantic.DeepEqual(old.Spec, run.Spec) {
		return fmt.Errorf("the spec of a HookRun cannot be written: set the annotation %s or %s to the name of a step", policyv1.ApproveAnnotation, policyv1.RetryAnnotation)
	}
	// With an owner that does not exist, the right to approve would include the right to delete.
	if len(run.OwnerReferences) > 0 || !sets.New(old.Finalizers...).HasAll(run.Finalizers...) {
		return errors.New("a HookRun cannot be given owners or finalizers")
	}

	for _, action := range []struct {
		verb, annotation string
		record           func(spec *policyv1.HookRunSpec, stored *policyv1.HookRun, step, user string) error
	}{{"approve", policyv1.ApproveAnnotation, approve}, {"retry", policyv1.RetryAnnotation, retry}} {
		step, asked := run.Annotations[action.annotation]
		if !asked {
			continue
		}
		if err := r.authorize(ctx, request.UserInfo, action.verb, run.Spec.Policy); err != nil {
			return err
		}
		if err := action.record(&run.Spec, old, step, request.UserInfo.Username); err != nil {
			return err
		}
		delete(run.Annotations, action.annotation)
	}
	return nil
}

func approve(spec *policyv1.HookRunSpec, stored *policyv1.HookRun, step, user string) error {
	current := decision.CurrentStep(stored)
	if current == nil || current.Name != step || current.Type != decision.TypeApproval {
		return fmt.Errorf("HookRun %s is not waiting for an approval of the step %.63q", stored.Name, step)
	}
	spec.Approvals = prepend(spec.Approvals, policyv1.Approval{Step: step, StepHash: current.Hash, User: user, Time: metav1.Now()})
	return nil
}

func retry(spec *policyv1.HookRunSpec, stored *policyv1.HookRun, step, user string) error {
	attempt := decision.LatestAttempt(stored, step)
	if attempt == nil || attempt.State != policyv1.JobFailed {
		return fmt.Errorf("HookRun %s has no failed Job of the step %.63q", stored.Name, step)
	}
	spec.Retries = prepend(spec.Retries, policyv1.Retry{Step: step, Attempt: attempt.Attempt, User: user, Time: metav1.Now()})
	return nil
}

func prepend[T policyv1.Approval | policyv1.Retry](records []T, newest T) []T {
	return slices.Insert(records[:min(len(records), maxRecords-1)], 0, newest)
}

func (r runRecorder) authorize(ctx context.Context, user authenticationv1.UserInfo, verb, policy string) error {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: policyv1.GroupVersion.Group, Resource: "hookpolicies", Name: policy},
	}}
	for key, values := range user.Extra {
		review.Spec.Extra[key] = authorizationv1.ExtraValue(values)
	}
	if err := r.client.Create(ctx, review); err != nil {
		return fmt.Errorf("checking who may %s: %w", verb, err)
	}
	if !review.Status.Allowed {
		return fmt.Errorf("user %q cannot %s hookpolicies %q in API group %q", user.Username, verb, policy, policyv1.GroupVersion.Group)
	}
	return nil
}

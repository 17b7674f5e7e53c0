package decision

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
)

const (
	defaultApprovalValidity = 7 * 24 * time.Hour
	// minValidity keeps a result from lapsing before the next call can use it.
	minValidity = time.Minute
)

type approvalRule struct{ validFor time.Duration }

func (c *compiler) approval(source *policyv1.ApprovalStep, path *field.Path) *approvalRule {
	return &approvalRule{c.duration(source.ValidFor, defaultApprovalValidity, minValidity, path.Child("validFor"))}
}

func (r *approvalRule) evaluate(_ context.Context, e *evaluation, step *Step) outcome {
	if e.assumes(step) {
		return assumed
	}
	reason := "waiting for approval"
	for _, approval := range e.run.Spec.Approvals {
		if approval.Step != step.Name {
			continue
		}
		switch {
		case approval.StepHash != step.Hash:
			reason = "the step was edited after it was approved"
		case !e.Now.Before(approval.Time.Add(r.validFor)):
			reason = "the approval has expired"
		default:
			return met("approved by %s", approval.User)
		}
		break
	}
	return waiting("%s: run `%s`", reason, command("approve", e.run))
}

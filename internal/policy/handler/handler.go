// Package handler answers hook calls with the decision of the policies that select them. It runs on every replica.
package handler

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
	"github.com/capi-runtime/runtime-sdk/internal/policy/lookup"
)

const (
	// retryAfterSeconds is short whatever the cause, because upstream Cluster API does not call again before it is over.
	retryAfterSeconds = 10
	// timeout ends a call in time to answer within the handler's 10 s.
	timeout = 9 * time.Second
	// maxAttempts bounds how often a call starts over because another writer changed one of its runs.
	maxAttempts = 4
)

// Handler serves every hook.
type Handler struct {
	// Cache is served by watches. Client asks the API server.
	Cache    client.Reader
	Client   client.Client
	Policies *lookup.Policies
	Objects  *lookup.Objects
}

// Handle is a hookcall.HandlerFunc. An error blocks rather than fails, because upstream Cluster API shows only the message of a block.
func (h *Handler) Handle(ctx context.Context, call *hookcall.Call, response hooks.Response) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results, err := h.decide(ctx, call)
	if err == nil && !results.Blocks() && call.Hook == hookcall.AfterClusterUpgrade {
		err = h.endUpgrades(ctx, call)
	}
	if err != nil {
		klog.FromContext(ctx).Error(err, "Failed to evaluate the policies")
		block(response, "PolicyError", "the policies cannot be evaluated: "+err.Error())
		return nil
	}

	var reason string
	var messages, warnings []string
	for _, result := range results {
		if result.Run.Status.Phase == policyv1.RunWouldBlock {
			warnings = append(warnings, "not blocking, because of Audit mode: "+result.Message())
		} else if decision.IsBlocking(result.Run) {
			if messages = append(messages, result.Message()); reason == "" {
				reason = reasonOf(result.Run)
			}
		}
	}
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		detailed.GetCommonDetails().Warnings = warnings
	}
	if len(messages) > 0 {
		block(response, reason, strings.Join(messages, "; "))
	}
	return nil
}

func block(response hooks.Response, reason, message string) {
	response.GetCommonResponse().Message = message
	if detailed, ok := response.(hooks.DetailedResponse); ok {
		detailed.GetCommonDetails().Reason = reason
	}
	if blocking, ok := response.(hooks.RetryResponse); ok {
		blocking.GetCommonRetryResponse().RetryAfterSeconds = retryAfterSeconds
	} else {
		// AfterControlPlaneInitialized cannot block, but both managers call it again after a failure.
		response.GetCommonResponse().Status = hooks.StatusFailure
	}
}

var waitingReasons = map[string]string{
	decision.TypeCheck: "CheckNotMet", decision.TypeWindow: "WindowClosed", decision.TypeApproval: "WaitingForApproval",
	decision.TypeLimit: "WaitingForSlot", decision.TypeJob: "WaitingForJob",
}

func reasonOf(run *policyv1.HookRun) string {
	switch step := decision.CurrentStep(run); {
	case step == nil || step.State == policyv1.StepError:
		return "PolicyError"
	case step.State == policyv1.StepFailed:
		return "JobFailed"
	default:
		return waitingReasons[step.Type]
	}
}

// decide trusts the watches only to repeat a block. A pass, and any write, rests on what the API server stores now.
func (h *Handler) decide(ctx context.Context, call *hookcall.Call) (decision.Results, error) {
	in := &inputs{Handler: h, call: call, read: h.Objects.Reader(call.Cluster)}
	if policies, err := h.Policies.Cached(ctx); err == nil {
		if results, err := in.decide(ctx, policies, h.Cache); err == nil && results.Blocks() && !hasChanges(results) {
			return results, nil
		}
	}
	policies, err := h.Policies.Stored(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing HookPolicies: %w", err)
	}
	for attempt := 1; ; attempt++ {
		results, err := in.decide(ctx, policies, h.Client)
		if err != nil {
			return nil, err
		}
		err = h.store(ctx, results)
		lostRace := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		if attempt == maxAttempts || !lostRace && (err != nil || !h.awaitSlot(ctx, results)) {
			return results, err
		}
	}
}

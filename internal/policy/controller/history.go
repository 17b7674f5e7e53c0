package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
)

const pruneInterval = time.Minute

// pruneHistory deletes surplus runs until ctx ends. The garbage collector then deletes their Jobs.
func (o Options) pruneHistory(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		runs := &policyv1.HookRunList{}
		if err := o.Cache.List(ctx, runs, client.UnsafeDisableDeepCopy); err != nil {
			klog.FromContext(ctx).Error(err, "Failed to list HookRuns")
		}
		for _, run := range decision.Surplus(runs.Items, time.Now()) {
			if err := o.Client.Delete(ctx, run.DeepCopy(), client.Preconditions{ResourceVersion: &run.ResourceVersion}); ignoreRace(err) != nil {
				klog.FromContext(ctx).Error(err, "Failed to delete an old HookRun", "HookRun", run.Name)
			}
		}
	}, pruneInterval)
	return nil
}

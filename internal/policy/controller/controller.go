// Package controller has what only the leader does: it runs Jobs, hands out slots, ends and removes runs,
// and writes the status of policies.
package controller

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/lookup"
)

// concurrency keeps a few slow workload clusters or admission webhooks from delaying the other runs.
const concurrency = 10

// Options has what the controllers share. All fields are required.
type Options struct {
	// Cache is served by watches. Client asks the API server.
	Cache    client.Reader
	Client   client.Client
	Policies *lookup.Policies
	Objects  *lookup.Objects
	// ExtensionConfig is the name under which this extension is registered.
	ExtensionConfig string
}

// Setup adds the controllers to a manager.
func Setup(mgr manager.Manager, o Options) error {
	parallel, specChanged := controller.Options{MaxConcurrentReconciles: concurrency}, builder.WithPredicates(predicate.GenerationChangedPredicate{})
	policyOfRun := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if run := object.(*policyv1.HookRun); run.Status.Slot.State != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: run.Spec.Policy}}}
		}
		return nil
	})
	status := &statusReconciler{o}
	return errors.Join(
		builder.ControllerManagedBy(mgr).Named("hookrun-jobs").For(&policyv1.HookRun{}).WithOptions(parallel).Complete(&jobReconciler{o}),
		builder.ControllerManagedBy(mgr).Named("hookrun-progress").For(&policyv1.HookRun{}).WithOptions(parallel).Complete(&runReconciler{o}),
		builder.ControllerManagedBy(mgr).Named("hookpolicy-slots").For(&policyv1.HookPolicy{}, specChanged).
			Watches(&policyv1.HookRun{}, policyOfRun).Complete(&slotReconciler{o}),
		builder.ControllerManagedBy(mgr).Named("hookpolicy-status").For(&policyv1.HookPolicy{}, specChanged).
			Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(status.allPolicies), builder.WithPredicates(predicate.LabelChangedPredicate{})).
			Complete(status),
		mgr.Add(manager.RunnableFunc(o.pruneHistory)),
	)
}

// ignoreRace drops the error of a write to an object that has changed or gone. Its watch brings it back.
func ignoreRace(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

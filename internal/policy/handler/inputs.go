package handler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policyv1 "github.com/capi-runtime/runtime-sdk/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/policy/decision"
	"github.com/capi-runtime/runtime-sdk/internal/policy/hookcall"
)

// inputs gathers what one call's decision needs. It reads the Cluster and the objects of checks only once.
type inputs struct {
	*Handler
	call    *hookcall.Call
	read    func(context.Context, decision.Query) ([]map[string]any, error)
	cluster *unstructured.Unstructured
}

// decide reads the namespace and the runs from reader.
func (in *inputs) decide(ctx context.Context, policies []*decision.Policy, reader client.Reader) (decision.Results, error) {
	selected, err := in.selectPolicies(ctx, policies, reader)
	if err != nil || len(selected) == 0 {
		return nil, err
	}
	runs := map[string]*policyv1.HookRun{}
	for _, policy := range selected {
		name, run := decision.RunName(policy.Name, in.call.Operation), &policyv1.HookRun{}
		switch err := reader.Get(ctx, client.ObjectKey{Name: name}, run); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, fmt.Errorf("reading HookRun %s: %w", name, err)
		case run.Spec.Policy != policy.Name || run.Spec.Operation != in.call.Operation:
			return nil, fmt.Errorf("HookRun %s is about another operation: delete it", name)
		default:
			runs[policy.Name] = run
		}
	}
	return decision.Decide(ctx, selected, decision.Input{Call: in.call, Cluster: in.cluster.Object, Runs: runs, Read: in.read, Now: time.Now()}), nil
}

func (in *inputs) selectPolicies(ctx context.Context, policies []*decision.Policy, reader client.Reader) ([]*decision.Policy, error) {
	policies = slices.DeleteFunc(slices.Clone(policies), func(p *decision.Policy) bool { return !slices.Contains(p.Hooks, in.call.Hook) })
	if len(policies) == 0 {
		return nil, nil
	}
	namespace := &corev1.Namespace{}
	err := reader.Get(ctx, client.ObjectKey{Name: in.call.Cluster.Namespace}, namespace)
	if err != nil {
		return nil, fmt.Errorf("reading the namespace: %w", err)
	}
	if in.cluster == nil {
		if in.cluster, err = in.Objects.Get(ctx, "Cluster", in.call.Cluster); err != nil {
			return nil, fmt.Errorf("reading the Cluster: %w", err)
		}
	}
	clusterLabels := labels.Set(cmp.Or(in.cluster, in.call.Object("cluster")).GetLabels())
	policies = slices.DeleteFunc(policies, func(p *decision.Policy) bool { return !p.Selects(namespace.Labels, clusterLabels) })
	if in.cluster != nil {
		return policies, nil
	}
	if slices.ContainsFunc(policies, func(p *decision.Policy) bool { return !p.Audit }) {
		return nil, errors.New("the Cluster of the request does not exist")
	}
	return nil, nil
}

package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The API groups that the webhooks in config/webhook cover.
const (
	ControlPlaneGroup   = "controlplane.cluster.x-k8s.io"
	InfrastructureGroup = "infrastructure.cluster.x-k8s.io"
)

// Groups lists the API groups that an operator has added to the webhooks, beside those two.
type Groups []string

func (g Groups) all() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{ControlPlaneGroup, InfrastructureGroup}, g...))))
}

// Covers reports whether the webhooks see the objects of an API group.
func (g Groups) Covers(group string) bool {
	return group == ControlPlaneGroup || group == InfrastructureGroup || slices.Contains(g, group)
}

// HasControlPlane reports whether objects of this kind are control planes whose upgrades we hold.
func (g Groups) HasControlPlane(kind schema.GroupKind) bool {
	if kind.Group == ControlPlaneGroup {
		return !strings.HasSuffix(kind.Kind, "Template")
	}
	return g.Covers(kind.Group) && strings.HasSuffix(kind.Kind, "ControlPlane")
}

// Unheld says what lifecycle hooks cannot hold of a Cluster, because the webhooks never see it.
func (g Groups) Unheld(cluster *clusterv1.Cluster) []string {
	var gaps []string
	add := func(reference clusterv1.ContractVersionedObjectReference, what string) {
		gaps = append(gaps, fmt.Sprintf("Lifecycle hooks do not hold the %s of %s %s in the API group %s.", what, reference.Kind, reference.Name, reference.APIGroup))
	}
	switch plane := cluster.Spec.ControlPlaneRef; {
	case !plane.IsDefined(), g.HasControlPlane(plane.GroupKind()):
	case g.Covers(plane.APIGroup):
		add(plane, "upgrade")
	default:
		add(plane, "upgrade or deletion")
	}
	if infrastructure := cluster.Spec.InfrastructureRef; infrastructure.IsDefined() && !g.Covers(infrastructure.APIGroup) {
		add(infrastructure, "deletion")
	}
	return gaps
}

// Kind is a type that the API server serves.
type Kind struct {
	schema.GroupVersionKind
	Resource string
}

// GroupVersionResource returns what a dynamic client needs.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return k.GroupVersion().WithResource(k.Resource)
}

// ServedKinds asks the API server which kinds of parts it serves, and whether it serves Machines. Control planes are at their
// preferred version. After an error it still returns the kinds of the groups that could be read.
func (g Groups) ServedKinds(ctx context.Context, api rest.Interface) ([]Kind, error) {
	kinds, err := kindsAt(ctx, api, clusterv1.GroupVersion, func(kind schema.GroupKind) bool {
		return slices.Contains([]string{DeploymentKind.Kind, PoolKind.Kind, MachineKind.Kind}, kind.Kind)
	})
	errs := []error{err}
	for _, name := range g.all() {
		var group metav1.APIGroup
		errs = append(errs, client.IgnoreNotFound(api.Get().AbsPath("/apis", name).Do(ctx).Into(&group)))
		for _, version := range group.Versions {
			more, err := kindsAt(ctx, api, schema.GroupVersion{Group: name, Version: version.Version}, func(kind schema.GroupKind) bool {
				return g.HasControlPlane(kind) && !slices.ContainsFunc(kinds, func(known Kind) bool { return known.GroupKind() == kind })
			})
			kinds, errs = append(kinds, more...), append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return kinds, fmt.Errorf("listing the kinds of control planes and workers: %w", err)
	}
	return kinds, nil
}

func kindsAt(ctx context.Context, api rest.Interface, version schema.GroupVersion, wanted func(schema.GroupKind) bool) ([]Kind, error) {
	var resources metav1.APIResourceList
	err := api.Get().AbsPath("/apis", version.String()).Do(ctx).Into(&resources)
	var kinds []Kind
	for _, r := range resources.APIResources {
		if kind := version.WithKind(r.Kind); r.Namespaced && !strings.Contains(r.Name, "/") && wanted(kind.GroupKind()) {
			kinds = append(kinds, Kind{kind, r.Name})
		}
	}
	return kinds, client.IgnoreNotFound(err)
}

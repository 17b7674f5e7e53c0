package objects

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
)

// ReadControlPlane returns the machine's view of a control plane, through the fields of Cluster API's contract.
// If its state is damaged, the view has none and there is an error.
func ReadControlPlane(plane *unstructured.Unstructured) (machine.ControlPlane, error) {
	state, err := readState[machine.UpgradeState](plane)
	view := machine.ControlPlane{State: state, Deleting: plane.GetDeletionTimestamp() != nil, Moving: IsMoving(plane)}
	if value, paused := plane.GetAnnotations()[clusterv1.PausedAnnotation]; value == HoldValue {
		view.Pause = machine.PausedByUs
	} else if paused {
		view.Pause = machine.PausedByUser
	}
	view.Version, _, _ = unstructured.NestedString(plane.Object, "spec", "version")

	versions, _, _ := unstructured.NestedSlice(plane.Object, "status", "versions")
	for _, entry := range versions {
		fields, _ := entry.(map[string]any)
		version, _ := fields["version"].(string)
		view.Running = append(view.Running, version)
	}
	if lowest, _, _ := unstructured.NestedString(plane.Object, "status", "version"); lowest != "" && len(versions) == 0 {
		view.Running = []string{lowest}
	}
	return view, err
}

// WriteControlPlane makes a control plane match view.
func WriteControlPlane(plane *unstructured.Unstructured, view machine.ControlPlane) {
	writeState(plane, view.State)
	label := ""
	if view.State != (machine.UpgradeState{}) {
		label = "true"
	}
	plane.SetLabels(with(plane.GetLabels(), UpgradeLabel, label))
	switch view.Pause {
	case machine.PausedByUs:
		setAnnotation(plane, clusterv1.PausedAnnotation, HoldValue)
	case machine.NotPaused:
		setAnnotation(plane, clusterv1.PausedAnnotation, "")
	case machine.PausedByUser:
	}
}

// GetControlPlane returns the control plane that a Cluster refers to, or nil if there is none that we could hold.
func GetControlPlane(ctx context.Context, reader client.Reader, mapper meta.RESTMapper, cluster *clusterv1.Cluster) (*unstructured.Unstructured, error) {
	reference := cluster.Spec.ControlPlaneRef
	if reference.APIGroup != ControlPlaneGroup {
		return nil, nil
	}
	mapping, err := mapper.RESTMapping(schema.GroupKind{Group: reference.APIGroup, Kind: reference.Kind})
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return Get(ctx, reader, mapping.GroupVersionKind, client.ObjectKey{Namespace: cluster.Namespace, Name: reference.Name})
}

// Get returns an object, or nil if it does not exist.
func Get(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, key client.ObjectKey) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	if err := reader.Get(ctx, key, object); apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key, err)
	}
	return object, nil
}

// Kind is a type that the API server serves.
type Kind struct {
	schema.GroupVersionKind
	Resource string
}

// ControlPlaneKinds asks the API server which kinds of control plane it serves, each at its preferred version.
func ControlPlaneKinds(ctx context.Context, api rest.Interface) ([]Kind, error) {
	var group metav1.APIGroup
	if err := api.Get().AbsPath("/apis", ControlPlaneGroup).Do(ctx).Into(&group); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	var kinds []Kind
	for _, version := range group.Versions {
		var resources metav1.APIResourceList
		if err := api.Get().AbsPath("/apis", version.GroupVersion).Do(ctx).Into(&resources); err != nil {
			return nil, err
		}
		for _, r := range resources.APIResources {
			known := slices.ContainsFunc(kinds, func(k Kind) bool { return k.Resource == r.Name })
			if r.Namespaced && !known && !strings.Contains(r.Name, "/") && !strings.HasSuffix(r.Kind, "Template") {
				kinds = append(kinds, Kind{schema.GroupVersionKind{Group: ControlPlaneGroup, Version: version.Version, Kind: r.Kind}, r.Name})
			}
		}
	}
	return kinds, nil
}

package admission

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/machine"
	"github.com/capi-runtime/runtime-sdk/internal/lifecycle/objects"
)

func (w *Webhooks) admitControlPlane(ctx context.Context, req admission.Request) (admission.Response, error) {
	plane, old := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	if err := errors.Join(plane.UnmarshalJSON(req.Object.Raw), old.UnmarshalJSON(req.OldObject.Raw)); err != nil {
		return admission.Response{}, err
	}
	cluster, err := w.clusterOf(ctx, old)
	if err != nil {
		return admission.Response{}, err
	}
	if cluster == nil || !objects.Refers(cluster.Spec.ControlPlaneRef, old) {
		return admission.Allowed(""), nil
	}
	before, planeErr := objects.ReadControlPlane(old)
	owner, clusterErr := objects.ReadCluster(cluster)
	if err := errors.Join(planeErr, clusterErr); err != nil {
		return admission.Response{}, denial(err.Error())
	}
	written, _ := objects.ReadControlPlane(plane) // whatever state it claims is replaced
	var vetted metav1.Object = old
	if written.Version != before.Version {
		vetted = &metav1.ObjectMeta{} // the annotation may date from before we saw this control plane
	}
	if err := w.requireFor(ctx, req, verbMove, objects.MoveAnnotation, vetted, plane); err != nil {
		return admission.Response{}, err
	}
	view := machine.AdmitControlPlane(before, written, cluster.Name, owner)

	var warnings []string
	if held := view.State.Held; held.Exists() && (held != before.State.Held || written.Pause == machine.NotPaused) {
		warnings = append(warnings, fmt.Sprintf("this control plane is paused until the hooks for its upgrade to %s pass: see the condition %s of Cluster %s",
			held.To, objects.ConditionType, cluster.Name))
	}
	return patched(req, func(object *unstructured.Unstructured) { objects.WriteControlPlane(object, view) }, warnings...)
}

// clusterOf returns the managed Cluster that object is part of, or nil.
func (w *Webhooks) clusterOf(ctx context.Context, object *unstructured.Unstructured) (*clusterv1.Cluster, error) {
	cluster, err := w.findCluster(ctx, object)
	if meta.IsNoMatchError(err) || err == nil && (cluster == nil || !w.Filter.Manages(cluster)) {
		return nil, nil
	}
	return cluster, err
}

func (w *Webhooks) findCluster(ctx context.Context, object *unstructured.Unstructured) (*clusterv1.Cluster, error) {
	var labelled *clusterv1.Cluster
	if name := object.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
		cluster := &clusterv1.Cluster{}
		err := w.Client.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: name}, cluster)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil {
			labelled = cluster
		}
	}
	kind := object.GroupVersionKind()
	canBeCore := (kind.Group == objects.ControlPlaneGroup || kind.Group == objects.InfrastructureGroup) && !strings.HasSuffix(kind.Kind, "Machine")
	if !canBeCore || labelled != nil && w.gates(labelled, object) {
		return labelled, nil
	}
	// The label can be missing, wrong, or name a decoy that holds nothing: a Cluster's reference is what counts.
	var clusters clusterv1.ClusterList
	if err := w.Client.List(ctx, &clusters, client.InNamespace(object.GetNamespace())); err != nil {
		return nil, err
	}
	for i := range clusters.Items {
		if w.gates(&clusters.Items[i], object) {
			return &clusters.Items[i], nil
		}
	}
	return labelled, nil
}

// gates reports whether object is a core part of a Cluster whose hooks still apply to it.
func (w *Webhooks) gates(cluster *clusterv1.Cluster, object *unstructured.Unstructured) bool {
	if !isCore(cluster, object) || !w.Filter.Manages(cluster) {
		return false
	}
	view, _ := objects.ReadCluster(cluster) // damaged state has not passed anything
	return machine.GuardsParts(view)
}

// isCore reports whether object is the Cluster's control plane or infrastructure.
func isCore(cluster *clusterv1.Cluster, object *unstructured.Unstructured) bool {
	return objects.Refers(cluster.Spec.ControlPlaneRef, object) || objects.Refers(cluster.Spec.InfrastructureRef, object)
}

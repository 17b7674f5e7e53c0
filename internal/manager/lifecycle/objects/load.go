package objects

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-runtime/runtime-sdk/internal/manager/lifecycle/plan"
)

// Members is the control plane, the groups of workers and the Machines of one Cluster.
type Members struct {
	Parts    []plan.Part
	Machines []plan.Machine
	// Damage joins the errors of parts whose state cannot be read.
	Damage error
	// Objects has the object of each part. Only LoadMembers fills it in.
	Objects map[plan.PartID]*unstructured.Unstructured
}

// AddPart adds a part to the members of a Cluster. If its state names another Cluster, that one alone may act on it.
func (m *Members) AddPart(cluster string, part plan.Part, damage error) {
	if owner := part.State.Cluster; owner != "" && owner != cluster {
		return
	}
	m.Parts, m.Damage = append(m.Parts, part), errors.Join(m.Damage, damage)
}

// Store writes a part that was loaded, and updates the members. It fails with a conflict if the object has changed.
func (m *Members) Store(ctx context.Context, c client.Client, part plan.Part) error {
	object := m.Objects[part.PartID]
	if err := StorePart(ctx, c, object, part); err != nil {
		return err
	}
	stored, err := ReadPart(object)
	m.Parts = plan.World{Parts: m.Parts}.With(stored).Parts
	return err
}

// LoadMembers reads the members of a Cluster from the API server.
func (g Groups) LoadMembers(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) (Members, error) {
	var (
		reads              errgroup.Group // side by side, because a webhook waits for them
		plane              *unstructured.Unstructured
		deployments, pools []*unstructured.Unstructured
		machines           []plan.Machine
	)
	reads.Go(func() (err error) { plane, err = g.GetControlPlane(ctx, c, cluster); return err })
	reads.Go(func() (err error) { deployments, err = listMembers(ctx, c, cluster, DeploymentKind); return err })
	reads.Go(func() (err error) { pools, err = listMembers(ctx, c, cluster, PoolKind); return err })
	reads.Go(func() (err error) { machines, err = MachinesOf(ctx, c, cluster); return err })
	if err := reads.Wait(); err != nil {
		return Members{}, err
	}

	members := Members{Machines: machines, Objects: map[plan.PartID]*unstructured.Unstructured{}}
	for _, object := range slices.Concat([]*unstructured.Unstructured{plane}, deployments, pools) {
		if object != nil {
			part, damage := ReadPart(object)
			members.AddPart(cluster.Name, part, damage)
			members.Objects[part.PartID] = object
		}
	}
	return members, nil
}

// MachinesOf reads the Machines of a Cluster from the API server.
func MachinesOf(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) ([]plan.Machine, error) {
	objects, err := listMembers(ctx, c, cluster, MachineKind)
	var machines []plan.Machine
	for _, object := range objects {
		machines = append(machines, ReadMachine(object))
	}
	return machines, err
}

// listMembers returns nothing for a kind that is not installed.
func listMembers(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, kind schema.GroupVersionKind) ([]*unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	err := c.List(ctx, list, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	if err != nil && !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing the %ss of Cluster %s: %w", kind.Kind, cluster.Name, err)
	}
	var members []*unstructured.Unstructured
	for i := range list.Items {
		if ClusterNameOf(&list.Items[i]) == cluster.Name {
			members = append(members, &list.Items[i])
		}
	}
	return members, nil
}

// GetControlPlane returns the control plane that a Cluster refers to, or nil if there is none that we could hold.
func (g Groups) GetControlPlane(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) (*unstructured.Unstructured, error) {
	reference := cluster.Spec.ControlPlaneRef
	if !g.HasControlPlane(reference.GroupKind()) {
		return nil, nil
	}
	return getReferred(ctx, c, cluster.Namespace, reference)
}

// getReferred is Get at the preferred version of a kind, which need not be installed.
func getReferred(ctx context.Context, c client.Client, namespace string, reference clusterv1.ContractVersionedObjectReference) (*unstructured.Unstructured, error) {
	mapping, err := c.RESTMapper().RESTMapping(reference.GroupKind())
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return Get(ctx, c, mapping.GroupVersionKind, client.ObjectKey{Namespace: namespace, Name: reference.Name})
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

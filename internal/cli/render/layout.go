package render

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
	"github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"
	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

// layout is a topology before its patches.
type layout struct {
	ctx context.Context
	in  *Inputs
	// cluster has its defaults.
	cluster *clusterv1.Cluster
	// existing has the names of the objects that are known to exist. Upstream never renames one.
	existing map[rollout.Place]string

	groups []*group
	// controlPlaneFields are the values that upstream sets in the control plane's spec, by their dotted paths.
	controlPlaneFields map[string]jsondiff.Value
	notes              []string
	size               int
	// err is the first error. Later steps go on, so that the code reads straight.
	err error
}

// group is the infrastructure cluster, the control plane, a MachineDeployment or a MachinePool.
type group struct {
	rollout.Group
	// workers is the MachineDeployment or the MachinePool, which no patch changes.
	workers   *Object
	parts     []*part
	overrides []clusterv1.ClusterVariable
	// builtins is nil for the infrastructure cluster.
	builtins *builtins
}

// part is one use of a template.
type part struct {
	rollout.Place
	holder hooksv1.HolderReference
	// name is that of the object which is created from the template.
	name string
	// template is what the first patch gets, and current is the result of the patches so far.
	template jsondiff.Value
	current  []byte
}

func newLayout(ctx context.Context, in *Inputs, cluster *clusterv1.Cluster, existing map[rollout.Place]string) (*layout, error) {
	l := &layout{ctx: ctx, in: in, cluster: cluster, existing: map[rollout.Place]string{}}
	maps.Copy(l.existing, existing)
	l.existing[infrastructurePlace] = cmp.Or(cluster.Spec.InfrastructureRef.Name, existing[infrastructurePlace])
	l.existing[controlPlanePlace] = cmp.Or(cluster.Spec.ControlPlaneRef.Name, existing[controlPlanePlace])

	class := in.Class.Spec.Infrastructure
	infrastructure := l.newPart(infrastructurePlace, l.clusterHolder("spec.infrastructureRef"), class.TemplateRef, class.Naming.Template, clusterv1.ObjectMeta{})
	l.groups = append(l.groups, &group{Group: infrastructure.Group, parts: []*part{infrastructure}}, l.controlPlane())
	var deployments, pools upgradeSequence
	for _, workers := range cluster.Spec.Topology.Workers.MachineDeployments {
		l.groups = append(l.groups, deployments.add(l.machineDeployment(workers), workers.Metadata))
	}
	for _, workers := range cluster.Spec.Topology.Workers.MachinePools {
		l.groups = append(l.groups, pools.add(l.machinePool(workers), workers.Metadata))
	}
	return l, l.err
}

var (
	infrastructurePlace = rollout.Place{Group: rollout.Group{Kind: rollout.Cluster}, Role: rollout.Infrastructure}
	controlPlanePlace   = rollout.Place{Group: rollout.Group{Kind: rollout.ControlPlane}, Role: rollout.Owner}
)

func (l *layout) clusterHolder(fieldPath string) hooksv1.HolderReference {
	return l.holder(clusterv1.GroupVersion.WithKind("Cluster"), l.cluster.Name, fieldPath)
}

func (l *layout) holder(kind schema.GroupVersionKind, name, fieldPath string) hooksv1.HolderReference {
	return hooksv1.HolderReference{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: l.cluster.Namespace, Name: name, FieldPath: fieldPath}
}

// newPart gives a template the labels and annotations of the object that it will become, as upstream does before it sends it.
func (l *layout) newPart(place rollout.Place, holder hooksv1.HolderReference, reference clusterv1.ClusterClassTemplateReference, naming string, metadata clusterv1.ObjectMeta) *part {
	p := &part{Place: place, holder: holder, name: l.name(place, naming), template: l.in.Templates[reference]}
	path := p.metadataPath()
	p.template = withMetadata(p.template, path, merge(metadataAt(p.template, path), metadata, ownedBy(l.cluster), clonedFrom(reference)))
	if l.size > maxTemplateBytes {
		l.err = cmp.Or(l.err, cli.Usagef("the Cluster's templates have more than %d MiB together, counting each use", maxTemplateBytes>>20))
		return p
	}
	p.current, _ = json.Marshal(p.template) // it is decoded JSON
	l.size += len(p.current)
	return p
}

// maxTemplateBytes is the size of the largest request that an extension's server accepts.
const maxTemplateBytes = protocol.MaxBodyBytes

// metadataPath is where the template has the metadata of the object that it will become.
func (p *part) metadataPath() string {
	if templatepatch.StaysTemplate(p.holder) {
		return "metadata"
	}
	return "spec.template.metadata"
}

// kind is that of the object which is created from the template.
func (p *part) kind() schema.GroupVersionKind {
	kind := jsontree.StringAt(p.template, "kind")
	if !templatepatch.StaysTemplate(p.holder) {
		kind = strings.TrimSuffix(kind, clusterv1.TemplateSuffix)
	}
	return schema.FromAPIVersionAndKind(jsontree.StringAt(p.template, "apiVersion"), kind)
}

func (p *part) reference() clusterv1.ContractVersionedObjectReference {
	return clusterv1.ContractVersionedObjectReference{APIGroup: p.kind().Group, Kind: p.kind().Kind, Name: p.name}
}

// managed returns the paths of the control plane's fields that no patch can change.
func (l *layout) managed() []string { return slices.Sorted(maps.Keys(l.controlPlaneFields)) }

// parts returns the parts in the order of a request's items.
func (l *layout) parts() []*part {
	var parts []*part
	for _, g := range l.groups {
		parts = append(parts, g.parts...)
	}
	return parts
}

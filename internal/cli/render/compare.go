package render

import (
	"cmp"
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/cli/render/rollout"
)

// LoadOlder returns the inputs that came before current. What the older objects lack has not changed, and is taken from the files.
// The notes name the older objects that play no part.
func (f Files) LoadOlder(ctx context.Context, current *Inputs, older []inputfile.Object) (in *Inputs, notes []string, err error) {
	cluster, err := olderCluster(current, older)
	if err != nil {
		return nil, nil, err
	}
	// Falling back to the current class would hide the very difference that the user asks about.
	if class := cluster.GetClassKey(); (Files{older}).HasClass() {
		if _, err := (Files{older}).find(classKind, class.Namespace, class.Name); err != nil {
			return nil, nil, cli.Usagef("none of their ClusterClasses is %.100q: if the Cluster has changed its class, pass the older Cluster too", class)
		}
	}
	if in, err = append(slices.Clip(f), older).Load(ctx, cluster); err != nil {
		return nil, nil, err
	}
	unused := in.unusedOf(older)
	if len(unused) == len(older) {
		return nil, nil, cli.Usagef("they have neither this Cluster, nor its ClusterClass, nor one of its templates, only: %s", clean(inputfile.List(older)))
	}
	if len(unused) > 0 {
		notes = []string{clean("These objects of --compare are not compared: " + inputfile.List(unused) + ".")}
	}
	return in, notes, f.checkUnchangedTemplates(in, Files{older})
}

func olderCluster(current *Inputs, older []inputfile.Object) (*clusterv1.Cluster, error) {
	if len(Files{older}.ofKind(clusterKind)) == 0 {
		return current.Cluster, nil
	}
	object, err := Files{older}.find(clusterKind, current.Cluster.Namespace, current.Cluster.Name)
	if err != nil {
		return nil, err
	}
	cluster, err := inputfile.ClusterAmong("", []inputfile.Object{object})
	if err != nil {
		return nil, err
	}
	// They are the same Cluster, so what only one of them knows about its identity holds for both.
	cluster.Namespace, cluster.UID = current.Cluster.Namespace, cmp.Or(cluster.UID, current.Cluster.UID)
	cluster.Spec.InfrastructureRef = cmp.Or(cluster.Spec.InfrastructureRef, current.Cluster.Spec.InfrastructureRef)
	cluster.Spec.ControlPlaneRef = cmp.Or(cluster.Spec.ControlPlaneRef, current.Cluster.Spec.ControlPlaneRef)
	return cluster, nil
}

// unusedOf returns the objects that are neither the Cluster, nor its ClusterClass, nor one of its templates.
func (in *Inputs) unusedOf(objects []inputfile.Object) []inputfile.Object {
	class, references := in.Cluster.GetClassKey(), in.references()
	return slices.DeleteFunc(slices.Clone(objects), func(o inputfile.Object) bool {
		return is(o, clusterKind, in.Cluster.Namespace, in.Cluster.Name) || is(o, classKind, class.Namespace, class.Name) ||
			slices.ContainsFunc(references, func(r clusterv1.ClusterClassTemplateReference) bool {
				return is(o, groupKindOf(r), class.Namespace, r.Name)
			})
	})
}

// checkUnchangedTemplates returns an error if a template counts as unchanged because the older files lack it, although
// they may have it in another namespace or under another name. Templates are immutable, so a changed one is often renamed.
func (f Files) checkUnchangedTemplates(in *Inputs, older Files) error {
	namespace := in.Cluster.GetClassKey().Namespace
	for _, reference := range in.references() {
		kind := groupKindOf(reference)
		if _, err := older.find(kind, namespace, reference.Name); err == nil {
			continue
		}
		for _, object := range older.ofKind(kind) {
			if object.Name == reference.Name {
				return object.Errorf("it is not in namespace %s, where the ClusterClass is", namespace)
			}
			if _, err := f.find(kind, namespace, object.Name); err != nil && !older.HasClass() {
				return object.Errorf("the ClusterClass does not use it: if %s has replaced it, pass the older ClusterClass too", reference.Name)
			}
		}
	}
	return nil
}

// Changes pairs the objects of two results by their place. Those that only the older one has come last.
func Changes(older, newer *Result) []rollout.Change {
	before := map[rollout.Place]Object{}
	for _, object := range older.Objects {
		before[object.Place] = object
	}
	var changes []rollout.Change
	for _, object := range newer.Objects {
		old := before[object.Place]
		changes = append(changes, rollout.Change{Place: object.Place, Before: old.Value, After: object.Value, Resumed: old.deferred && !object.deferred})
		delete(before, object.Place)
	}
	for _, object := range older.Objects {
		if _, removed := before[object.Place]; removed {
			changes = append(changes, rollout.Change{Place: object.Place, Before: object.Value})
		}
	}
	return changes
}

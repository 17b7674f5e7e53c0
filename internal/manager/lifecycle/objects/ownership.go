package objects

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

var pausedField = fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "paused"))

// PausedManagers returns the entries of managedFields that own a Cluster's spec.paused.
func PausedManagers(cluster *clusterv1.Cluster) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(cluster.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool {
		return fieldSet(entry).Intersection(pausedField).Empty()
	})
}

func isOurs(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == FieldManager }

// handBackPaused returns spec.paused to its previous managers. Setting it to false made it ours, and their next server-side
// apply would conflict with us. This takes a write of its own, because the API server gives a field to whoever changes it.
func handBackPaused(ctx context.Context, c client.Client, cluster *clusterv1.Cluster, previous []metav1.ManagedFieldsEntry) error {
	previous = slices.DeleteFunc(previous, isOurs)
	err := Update(ctx, c, cluster, func(cluster *clusterv1.Cluster) error {
		if !slices.ContainsFunc(PausedManagers(cluster), isOurs) {
			return nil
		}
		before := cluster.DeepCopy()
		cluster.ManagedFields = withPausedManagers(cluster.ManagedFields, previous)
		return c.Patch(ctx, cluster, unlessChanged(before), client.FieldOwner(FieldManager))
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("returning spec.paused of Cluster %s to its field manager: %w", cluster.Name, err)
	}
	return nil
}

func withPausedManagers(entries, managers []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	for i, entry := range entries {
		entries[i] = withFields(entry, fieldSet(entry).Difference(pausedField))
	}
	for _, manager := range managers {
		i := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == manager.Manager && entry.Operation == manager.Operation && entry.Subresource == manager.Subresource
		})
		if i < 0 {
			entries = append(entries, withFields(manager, pausedField))
		} else {
			entries[i] = withFields(entries[i], fieldSet(entries[i]).Union(pausedField))
		}
	}
	return entries
}

// fieldSet cannot fail, because the API server stores only entries that it can read itself.
func fieldSet(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := &fieldpath.Set{}
	if entry.FieldsV1 != nil {
		encoded, _ := entry.FieldsV1.MarshalJSON()
		_ = set.FromJSON(bytes.NewReader(encoded))
	}
	return set
}

func withFields(entry metav1.ManagedFieldsEntry, set *fieldpath.Set) metav1.ManagedFieldsEntry {
	encoded, _ := set.ToJSON() // a set that was read can be written
	entry.FieldsV1 = &metav1.FieldsV1{}
	_ = entry.FieldsV1.UnmarshalJSON(encoded)
	return entry
}

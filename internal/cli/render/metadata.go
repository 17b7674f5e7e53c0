package render

import (
	"maps"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

// merge joins labels and annotations. Later ones win.
func merge(layers ...clusterv1.ObjectMeta) clusterv1.ObjectMeta {
	merged := clusterv1.ObjectMeta{Labels: map[string]string{}, Annotations: map[string]string{}}
	for _, layer := range layers {
		maps.Copy(merged.Labels, layer.Labels)
		maps.Copy(merged.Annotations, layer.Annotations)
	}
	return merged
}

// without returns a copy that lacks the keys, or nil if that is empty.
func without(entries map[string]string, keys ...string) map[string]string {
	entries = maps.Clone(entries)
	for _, key := range keys {
		delete(entries, key)
	}
	if len(entries) == 0 {
		return nil
	}
	return entries
}

// ownedBy returns the labels that upstream puts on everything in a topology.
func ownedBy(cluster *clusterv1.Cluster) clusterv1.ObjectMeta {
	return clusterv1.ObjectMeta{Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name, clusterv1.ClusterTopologyOwnedLabel: ""}}
}

func clonedFrom(template clusterv1.ClusterClassTemplateReference) clusterv1.ObjectMeta {
	return clusterv1.ObjectMeta{Annotations: map[string]string{
		clusterv1.TemplateClonedFromNameAnnotation:      template.Name,
		clusterv1.TemplateClonedFromGroupKindAnnotation: groupKindOf(template).String(),
	}}
}

func metadataAt(object jsondiff.Value, path string) clusterv1.ObjectMeta {
	read := func(field string) map[string]string {
		values, _ := jsontree.At(object, path+field).(jsondiff.Object)
		entries := make(map[string]string, len(values))
		for key, value := range values {
			entries[key], _ = value.(string)
		}
		return entries
	}
	return clusterv1.ObjectMeta{Labels: read(".labels"), Annotations: read(".annotations")}
}

func withMetadata(object jsondiff.Value, path string, metadata clusterv1.ObjectMeta) jsondiff.Value {
	value := valueOf(metadata)
	return jsontree.With(jsontree.With(object, path+".labels", jsontree.At(value, "labels")), path+".annotations", jsontree.At(value, "annotations"))
}

// valueOf returns a value of Cluster API's types as decoded JSON. Those always encode.
func valueOf[T any](typed T) jsondiff.Value {
	value, _ := jsondiff.Of(typed)
	return value
}

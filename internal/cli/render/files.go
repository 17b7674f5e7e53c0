package render

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsondiff"
	"github.com/capi-runtime/runtime-sdk/internal/patch/jsontree"
)

var (
	clusterKind = clusterv1.GroupVersion.WithKind("Cluster").GroupKind()
	classKind   = clusterv1.GroupVersion.WithKind("ClusterClass").GroupKind()
	crdKind     = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Files are the objects of the user's files, in layers. An object hides one with the same name in an earlier layer.
type Files [][]inputfile.Object

// HasClass reports whether the files have any ClusterClass.
func (f Files) HasClass() bool { return len(f.ofKind(classKind)) > 0 }

// Load finds a Cluster's ClusterClass and templates, and validates what it can without the extensions.
func (f Files) Load(ctx context.Context, cluster *clusterv1.Cluster) (*Inputs, error) {
	key := cluster.GetClassKey()
	if key.Name == "" {
		return nil, cli.Usagef("Cluster %.100q has no spec.topology.classRef, so no ClusterClass and no patch applies to it", cluster.Name)
	}
	object, err := f.find(classKind, key.Namespace, key.Name)
	if err != nil {
		return nil, err
	}
	in := &Inputs{Cluster: cluster, Templates: map[clusterv1.ClusterClassTemplateReference]jsondiff.Value{}}
	if in.Class, err = decodeClass(object); err != nil {
		return nil, err
	}
	if err := in.validate(ctx); err != nil {
		return nil, err
	}
	for _, reference := range in.references() {
		if in.Templates[reference] == nil {
			if in.Templates[reference], err = f.template(key.Namespace, reference); err != nil {
				return nil, err
			}
		}
	}
	in.Contract = f.contract(in.Class.Spec.ControlPlane.TemplateRef)
	return in, nil
}

func (f Files) template(namespace string, reference clusterv1.ClusterClassTemplateReference) (jsondiff.Value, error) {
	if reference.APIVersion == "" || reference.Name == "" || !strings.HasSuffix(reference.Kind, clusterv1.TemplateSuffix) {
		return nil, cli.Usagef("each templateRef of the ClusterClass needs an apiVersion, a name and a kind that ends in Template: found %.100q, %.100q and %.100q",
			reference.APIVersion, reference.Name, reference.Kind)
	}
	object, err := f.find(groupKindOf(reference), namespace, reference.Name)
	if err != nil {
		return nil, err
	}
	if object.APIVersion != reference.APIVersion {
		return nil, object.Errorf("its apiVersion is %s, and the ClusterClass refers to %s: only its provider can convert it, so export it at that version",
			object.APIVersion, reference.APIVersion)
	}
	template := &unstructured.Unstructured{}
	if err := object.Decode(template); err != nil {
		return nil, err
	}
	for _, path := range []string{"metadata.labels", "metadata.annotations", "spec.template.metadata.labels", "spec.template.metadata.annotations"} {
		if _, _, err := unstructured.NestedNullCoercingStringMap(template.Object, strings.Split(path, ".")...); err != nil && jsontree.At(template.Object, path) != nil {
			return nil, object.Errorf("%s must have only strings: put numbers and booleans in quotes", path)
		}
	}
	if _, _, err := unstructured.NestedMap(template.Object, "spec", "template"); err != nil {
		return nil, object.Errorf("spec.template must be an object")
	}
	template.SetNamespace(namespace)
	template.SetManagedFields(nil)
	template.SetAnnotations(withoutBulkyAnnotations(template.GetAnnotations()))
	return jsondiff.Of(template.Object)
}

func groupKindOf(template clusterv1.ClusterClassTemplateReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(template.APIVersion, template.Kind).GroupKind()
}

// withoutBulkyAnnotations removes the annotations that upstream never sends.
func withoutBulkyAnnotations(annotations map[string]string) map[string]string {
	return without(annotations, corev1.LastAppliedConfigAnnotation, "cluster.x-k8s.io/conversion-data")
}

// contract reads the labels of the control plane's CRD, as upstream does. It returns "" if the files lack that CRD.
func (f Files) contract(template clusterv1.ClusterClassTemplateReference) string {
	kind := schema.FromAPIVersionAndKind(template.APIVersion, strings.TrimSuffix(template.Kind, clusterv1.TemplateSuffix))
	for _, object := range slices.Backward(f.ofKind(crdKind)) {
		if !strings.HasSuffix(object.Name, "."+kind.Group) {
			continue
		}
		crd, _ := jsondiff.Decode(object.JSON) // it has been parsed before
		labels, _ := jsontree.At(crd, "metadata.labels").(jsondiff.Object)
		for _, contract := range []string{contractV1Beta2, contractV1Beta1} {
			versions, _ := labels[clusterv1.GroupVersion.Group+"/"+contract].(string)
			if jsontree.StringAt(crd, "spec.names.kind") == kind.Kind && slices.Contains(strings.Split(versions, "_"), kind.Version) {
				return contract
			}
		}
	}
	return ""
}

// Package mockplane is a kind of control plane with no controller. A test plays the provider by writing its status.
package mockplane

import (
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Resource is the plural of Kind.
const Resource = "mockcontrolplanes"

// Kind is the kind that CRD defines.
var Kind = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta2", Kind: "MockControlPlane"}

// CRD returns a definition that accepts any fields.
func CRD() *apiextensionsv1.CustomResourceDefinition { return CRDOf(Kind) }

// CRDOf is CRD for any other kind.
func CRDOf(kind schema.GroupVersionKind) *apiextensionsv1.CustomResourceDefinition {
	plural := strings.ToLower(kind.Kind) + "s"
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: kind.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}

// For returns a control plane with the name of a Cluster, and makes the Cluster refer to it. Neither is stored.
func For(cluster *clusterv1.Cluster, version string) *unstructured.Unstructured {
	cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: Kind.Group, Kind: Kind.Kind, Name: cluster.Name}
	plane := &unstructured.Unstructured{}
	plane.SetGroupVersionKind(Kind)
	plane.SetNamespace(cluster.Namespace)
	plane.SetName(cluster.Name)
	plane.SetLabels(map[string]string{clusterv1.ClusterNameLabel: cluster.Name})
	_ = unstructured.SetNestedField(plane.Object, version, "spec", "version") // there is no spec yet that could have another type
	return plane
}

// Want returns the patch with which a user asks for a version.
func Want(version string) client.Patch { return mergePatch(`{"spec":{"version":%q}}`, version) }

// Runs returns the status patch with which a provider reports that the control plane is up at a version.
func Runs(version string) client.Patch {
	return mergePatch(`{"status":{"version":%q,"initialization":{"controlPlaneInitialized":true}}}`, version)
}

// ClusterInitialized is the status patch with which upstream Cluster API then marks the Cluster.
var ClusterInitialized = client.RawPatch(types.MergePatchType, []byte(`{"status":{"initialization":{"controlPlaneInitialized":true}}}`))

func mergePatch(format, version string) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, version))
}

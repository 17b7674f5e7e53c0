// Package manifests carries, inside the binary, what a sandbox installs. `make generate` writes the YAML files.
package manifests

import (
	_ "embed"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed runtime.cluster.x-k8s.io_extensionconfigs.yaml
	extensionConfigCRD []byte
	//go:embed cluster.x-k8s.io_clusters.yaml
	clusterCRD []byte
)

// ExtensionConfigCRD returns our CRD.
func ExtensionConfigCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](extensionConfigCRD)
}

// ClusterCRD returns a CRD for Cluster API's Cluster, at v1beta2 only.
func ClusterCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](clusterCRD)
}

func parse[T any](manifest []byte) *T {
	object := new(T)
	utilruntime.Must(yaml.UnmarshalStrict(manifest, object))
	return object
}

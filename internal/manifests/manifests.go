// Package manifests carries, inside the binary, what a sandbox installs. `make generate` writes the YAML files.
package manifests

import (
	"bytes"
	_ "embed"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed runtime.cluster.x-k8s.io_extensionconfigs.yaml
	extensionConfigCRD []byte
	//go:embed cluster.x-k8s.io_clusters.yaml
	clusterCRD []byte
	//go:embed lifecycle-webhooks.yaml
	lifecycleWebhooks []byte
	//go:embed extensionconfig-webhook.yaml
	extensionConfigWebhook []byte
)

// ExtensionConfigCRD returns our CRD.
func ExtensionConfigCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](extensionConfigCRD)
}

// ClusterCRD returns a CRD for Cluster API's Cluster, at v1beta2 only.
func ClusterCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](clusterCRD)
}

// AddWebhooks has envtest install the lifecycle webhooks, and for a manager that owns the CRD, that of ExtensionConfigs.
func AddWebhooks(options *envtest.WebhookInstallOptions, own bool) {
	holds, guard, _ := bytes.Cut(lifecycleWebhooks, []byte("\n---\n"))
	options.MutatingWebhooks = append(options.MutatingWebhooks, parse[admissionv1.MutatingWebhookConfiguration](holds))
	options.ValidatingWebhooks = append(options.ValidatingWebhooks, parse[admissionv1.ValidatingWebhookConfiguration](guard))
	if own {
		options.ValidatingWebhooks = append(options.ValidatingWebhooks, parse[admissionv1.ValidatingWebhookConfiguration](extensionConfigWebhook))
	}
}

func parse[T any](manifest []byte) *T {
	object := new(T)
	utilruntime.Must(yaml.UnmarshalStrict(manifest, object))
	return object
}

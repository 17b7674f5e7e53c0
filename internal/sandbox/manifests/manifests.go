// Package manifests embeds the CRDs and webhook configurations that a sandbox installs. `make generate` writes the YAML files.
package manifests

import (
	"bytes"
	_ "embed"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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
	//go:embed sdk.runtime.cluster.x-k8s.io_hookpolicies.yaml
	hookPolicyCRD []byte
	//go:embed sdk.runtime.cluster.x-k8s.io_hookruns.yaml
	hookRunCRD []byte
	//go:embed policy-webhooks.yaml
	policyWebhooks []byte
)

var documentSeparator = []byte("\n---\n")

// ExtensionConfigCRD returns the CRD of ExtensionConfig.
func ExtensionConfigCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](extensionConfigCRD)
}

// ClusterCRD returns a CRD for Cluster API's Cluster, at v1beta2 only.
func ClusterCRD() *apiextensionsv1.CustomResourceDefinition {
	return parse[apiextensionsv1.CustomResourceDefinition](clusterCRD)
}

// MutatingWebhooks returns the configuration of the webhooks that hold Clusters and control planes.
func MutatingWebhooks() []*admissionv1.MutatingWebhookConfiguration {
	holds, _, _ := bytes.Cut(lifecycleWebhooks, documentSeparator)
	return []*admissionv1.MutatingWebhookConfiguration{parse[admissionv1.MutatingWebhookConfiguration](holds)}
}

// ValidatingWebhooks returns the configurations of the delete guard and of the webhook for ExtensionConfigs.
func ValidatingWebhooks() []*admissionv1.ValidatingWebhookConfiguration {
	_, guard, _ := bytes.Cut(lifecycleWebhooks, documentSeparator)
	return []*admissionv1.ValidatingWebhookConfiguration{
		parse[admissionv1.ValidatingWebhookConfiguration](guard),
		parse[admissionv1.ValidatingWebhookConfiguration](extensionConfigWebhook),
	}
}

// PolicyCRDs returns the CRDs of HookPolicy and HookRun.
func PolicyCRDs() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{
		parse[apiextensionsv1.CustomResourceDefinition](hookPolicyCRD), parse[apiextensionsv1.CustomResourceDefinition](hookRunCRD),
	}
}

// PolicyWebhooks returns the configurations of the webhooks for HookRuns and for HookPolicies.
func PolicyWebhooks() (*admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration) {
	runs, policies, _ := bytes.Cut(policyWebhooks, documentSeparator)
	return parse[admissionv1.MutatingWebhookConfiguration](runs), parse[admissionv1.ValidatingWebhookConfiguration](policies)
}

func parse[T any](manifest []byte) *T {
	object := new(T)
	utilruntime.Must(yaml.UnmarshalStrict(manifest, object))
	return object
}

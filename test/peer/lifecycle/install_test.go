package lifecycle

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-runtime/runtime-sdk/test/peer/kit"
)

// clusterctlLabel is on the CRDs whose objects clusterctl moves.
const clusterctlLabel = "clusterctl.cluster.x-k8s.io"

// variablePattern matches ${NAME:=default}, as upstream's Deployments have it.
var variablePattern = regexp.MustCompile(`\$\{(\w+):=([^}]*)\}`)

// newWebhookServer returns the address and the certificate for one manager's webhooks.
func newWebhookServer(t *testing.T) *envtest.WebhookInstallOptions {
	leaf := kit.NewLeaf(t)
	return &envtest.WebhookInstallOptions{
		LocalServingHost: "127.0.0.1", LocalServingPort: kit.FreePort(t), LocalServingCertDir: kit.CertDir(t, leaf), LocalServingCAData: leaf.CA,
	}
}

// installation is what a kustomization left in the API server, and the Deployment that a process must stand in for.
type installation struct {
	objects    []*unstructured.Unstructured
	deployment appsv1.Deployment
}

// install applies a kustomization. There are no Pods, Services or cert-manager here, so its webhooks are pointed at server.
func (r *rig) install(t *testing.T, kustomization string, server *envtest.WebhookInstallOptions) installation {
	t.Helper()
	g := NewWithT(t)
	rendered, err := output("", filepath.Join(os.Getenv(assetsVariable), "kubectl"), "kustomize", kustomization)
	g.Expect(err).NotTo(HaveOccurred())

	var installed installation
	for _, object := range decode(g, rendered) {
		switch object.GetKind() {
		case "Service", "Certificate", "Issuer", "PodDisruptionBudget":
			continue
		case "Deployment":
			g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &installed.deployment)).To(Succeed())
			continue
		case "CustomResourceDefinition":
			editAs(g, object, func(crd *apiextensionsv1.CustomResourceDefinition) { adaptCRD(crd, server) })
		case "MutatingWebhookConfiguration":
			editAs(g, object, func(config *admissionv1.MutatingWebhookConfiguration) {
				for i := range config.Webhooks {
					pointAt(server, &config.Webhooks[i].ClientConfig)
				}
			})
		case "ValidatingWebhookConfiguration":
			editAs(g, object, func(config *admissionv1.ValidatingWebhookConfiguration) {
				for i := range config.Webhooks {
					pointAt(server, &config.Webhooks[i].ClientConfig)
				}
			})
		}
		g.Expect(r.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("installer"), client.ForceOwnership)).To(Succeed())
		installed.objects = append(installed.objects, object)
	}
	return installed
}

// prune deletes what an earlier installation has and its successor lacks.
func (r *rig) prune(t *testing.T, earlier, successor installation) {
	t.Helper()
	for _, object := range earlier.objects {
		if !slices.ContainsFunc(successor.objects, func(kept *unstructured.Unstructured) bool {
			return kept.GetKind() == object.GetKind() && kept.GetName() == object.GetName()
		}) {
			NewWithT(t).Expect(r.Client.Delete(t.Context(), object)).To(Succeed())
		}
	}
}

// featureGates returns the Deployment's flag, with ClusterClasses and runtime extensions turned on.
func (i installation) featureGates() []string {
	var flags []string
	for _, arg := range i.deployment.Spec.Template.Spec.Containers[0].Args {
		if strings.HasPrefix(arg, "--feature-gates=") {
			flags = append(flags, variablePattern.ReplaceAllStringFunc(arg, func(variable string) string {
				match := variablePattern.FindStringSubmatch(variable)
				if match[1] == "CLUSTER_TOPOLOGY" || match[1] == "EXP_RUNTIME_SDK" {
					return "true"
				}
				return match[2]
			}))
		}
	}
	return flags
}

func adaptCRD(crd *apiextensionsv1.CustomResourceDefinition, server *envtest.WebhookInstallOptions) {
	metav1.SetMetaDataLabel(&crd.ObjectMeta, clusterctlLabel, "")
	for _, version := range crd.Spec.Versions {
		dropDescriptions(version.Schema.OpenAPIV3Schema)
	}
	if crd.Spec.Names.Kind != clusterKind.Kind {
		// The API server converts every write to every served version. Only Clusters are used at an older one here.
		crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		crd.Spec.Conversion = nil
		return
	}
	config := crd.Spec.Conversion.Webhook.ClientConfig
	*config = apiextensionsv1.WebhookClientConfig{URL: webhookURL(server, config.Service.Path), CABundle: server.LocalServingCAData}
}

// dropDescriptions makes a CRD much smaller, and so quicker to install.
func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	schema.Description = ""
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		dropDescriptions(schema.Items.Schema)
	}
}

func pointAt(server *envtest.WebhookInstallOptions, config *admissionv1.WebhookClientConfig) {
	*config = admissionv1.WebhookClientConfig{URL: webhookURL(server, config.Service.Path), CABundle: server.LocalServingCAData}
}

func webhookURL(server *envtest.WebhookInstallOptions, path *string) *string {
	return ptr.To(fmt.Sprintf("https://%s:%d%s", server.LocalServingHost, server.LocalServingPort, *path))
}

func editAs[T any](g Gomega, object *unstructured.Unstructured, change func(*T)) {
	var typed T
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)).To(Succeed())
	change(&typed)
	var err error
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	g.Expect(err).NotTo(HaveOccurred())
}

func decode(g Gomega, manifests string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		g.Expect(err).NotTo(HaveOccurred())
		objects = append(objects, object)
	}
}

package policyrig

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/testing/harness"
	"github.com/capi-runtime/runtime-sdk/internal/testing/testenv"
)

// The names in config/policy.
const (
	name      = "runtime-sdk-policy"
	namespace = "runtime-sdk-policy-system"
)

// install applies config/policy, apart from what needs Pods or cert-manager. It keeps the ExtensionConfig for Register.
func (r *Rig) install(t testing.TB, webhooks *envtest.WebhookInstallOptions) {
	t.Helper()
	g := gomega.NewWithT(t)
	testenv.DependOnFiles(t, "config/policy")
	rendered, err := r.Env.Kubectl(t.Context(), "", "kustomize", filepath.Join(testenv.Root(), "config", "policy"))
	g.Expect(err).NotTo(gomega.HaveOccurred(), rendered)
	redirect := func(config *admissionv1.WebhookClientConfig) {
		url := fmt.Sprintf("https://%s:%d%s", webhooks.LocalServingHost, webhooks.LocalServingPort, *config.Service.Path)
		*config = admissionv1.WebhookClientConfig{URL: &url, CABundle: r.ca}
	}
	for _, object := range Decode(t, rendered) {
		switch o := object.(type) {
		case *unstructured.Unstructured, *corev1.Service:
			continue
		case *runtimev1.ExtensionConfig:
			r.registration = o
			continue
		case *admissionv1.MutatingWebhookConfiguration:
			redirect(&o.Webhooks[0].ClientConfig)
		case *admissionv1.ValidatingWebhookConfiguration:
			redirect(&o.Webhooks[0].ClientConfig)
		}
		if kind := object.GetObjectKind().GroupVersionKind().Kind; kind != "Deployment" && kind != "PodDisruptionBudget" {
			g.Expect(r.Env.Client.Create(t.Context(), object)).To(gomega.Succeed())
		}
	}

	g.Eventually(func() error {
		_, err := r.Env.Kubectl(t.Context(), "", "get", "hookpolicies,hookruns")
		return err
	}, harness.Patience).Should(gomega.Succeed())
}

// accountConfig returns a configuration that has only the rights of the extension's account.
func (r *Rig) accountConfig(t testing.TB) *rest.Config {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{}
	gomega.NewWithT(t).Expect(r.Env.Client.SubResource("token").Create(t.Context(), account, request)).To(gomega.Succeed())
	config := rest.AnonymousClientConfig(r.Env.Config)
	config.BearerToken = request.Status.Token
	return config
}

// Decode returns the objects of a manifest. Those of a kind that testenv does not know are unstructured.
func Decode(t testing.TB, manifest string) []client.Object {
	t.Helper()
	var objects []client.Object
	for scheme, decoder := testenv.Scheme(), yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		generic := &unstructured.Unstructured{}
		err := decoder.Decode(generic)
		if errors.Is(err, io.EOF) {
			return objects
		}
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		typed, err := scheme.New(generic.GroupVersionKind())
		if err != nil {
			objects = append(objects, generic)
			continue
		}
		encoded, _ := generic.MarshalJSON() // it was just decoded
		gomega.NewWithT(t).Expect(yaml.UnmarshalStrict(encoded, typed)).To(gomega.Succeed())
		objects = append(objects, typed.(client.Object))
	}
}

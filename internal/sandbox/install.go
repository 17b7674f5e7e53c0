package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capi-runtime/runtime-sdk/internal/policy"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// installation is what one program needs in the API server.
type installation struct {
	crds       []*apiextensionsv1.CustomResourceDefinition
	mutating   []*admissionv1.MutatingWebhookConfiguration
	validating []*admissionv1.ValidatingWebhookConfiguration
}

func managerInstallation() installation {
	return installation{
		crds:     []*apiextensionsv1.CustomResourceDefinition{manifests.ExtensionConfigCRD(), manifests.ClusterCRD()},
		mutating: manifests.MutatingWebhooks(), validating: manifests.ValidatingWebhooks(),
	}
}

func newClient(config *rest.Config) (client.Client, error) {
	scheme := policy.Scheme()
	if err := apiextensionsv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: scheme})
}

// install creates or updates the CRDs and the webhook configurations. It returns where the program has to serve the webhooks.
func (i installation) install(ctx context.Context, c client.Client, certDir string) (webhook.Options, error) {
	for _, crd := range i.crds {
		if err := installCRD(ctx, c, crd); err != nil {
			return webhook.Options{}, fmt.Errorf("installing the CRD %s: %w", crd.Name, err)
		}
	}
	port, err := apiserver.FreePort(ctx)
	if err != nil {
		return webhook.Options{}, err
	}
	if err := i.installWebhooks(ctx, c, apiserver.URL("https", port), certDir); err != nil {
		return webhook.Options{}, fmt.Errorf("installing the webhooks: %w", err)
	}
	return webhook.Options{Host: apiserver.Host, Port: port, CertDir: certDir}, nil
}

// installCRD returns once discovery lists every version that the CRD serves.
func installCRD(ctx context.Context, c client.Client, crd *apiextensionsv1.CustomResourceDefinition) error {
	if err := createOrReplace(ctx, c, crd); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, readyPoll, readyTimeout, true, func(context.Context) (bool, error) {
		served := true
		for _, version := range crd.Spec.Versions {
			_, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}, version.Name)
			served = served && (err == nil || !version.Served)
		}
		return served, nil
	})
}

// installWebhooks writes a serving certificate into certDir, and points every webhook at url instead of its Service.
func (i installation) installWebhooks(ctx context.Context, c client.Client, url, certDir string) error {
	if err := certs.SelfSign(certDir); err != nil {
		return err
	}
	ca, err := os.ReadFile(filepath.Join(certDir, certs.CAFile))
	if err != nil {
		return err
	}
	redirect := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: ptr.To(url + ptr.Deref(config.Service.Path, "")), CABundle: ca}
	}
	var configurations []client.Object
	for _, mutating := range i.mutating {
		for j := range mutating.Webhooks {
			redirect(&mutating.Webhooks[j].ClientConfig)
		}
		configurations = append(configurations, mutating)
	}
	for _, validating := range i.validating {
		for j := range validating.Webhooks {
			redirect(&validating.Webhooks[j].ClientConfig)
		}
		configurations = append(configurations, validating)
	}
	for _, configuration := range configurations {
		if err := createOrReplace(ctx, c, configuration); err != nil {
			return err
		}
	}
	return nil
}

// createOrReplace overwrites what an earlier run installed, which may have been another release.
func createOrReplace(ctx context.Context, c client.Client, object client.Object) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		existing := object.DeepCopyObject().(client.Object)
		err := c.Get(ctx, client.ObjectKeyFromObject(object), existing)
		if apierrors.IsNotFound(err) {
			return c.Create(ctx, object)
		}
		if err != nil {
			return err
		}
		object.SetResourceVersion(existing.GetResourceVersion())
		return c.Update(ctx, object)
	})
}

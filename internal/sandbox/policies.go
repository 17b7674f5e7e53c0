package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/policy"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/apiserver"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox/manifests"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
)

// ownLabel marks the ExtensionConfig that a sandbox has made, so that it never removes one of the user's.
const ownLabel = "sdk.runtime.cluster.x-k8s.io/sandbox"

// startPolicies runs the policy extension in running, and returns once the manager has discovered it.
func startPolicies(ctx context.Context, running *errgroup.Group, config *rest.Config, c client.Client, dir *directory, out io.Writer) error {
	runs, policies := manifests.PolicyWebhooks()
	webhooks, err := installation{
		crds: manifests.PolicyCRDs(), mutating: []*admissionv1.MutatingWebhookConfiguration{runs}, validating: []*admissionv1.ValidatingWebhookConfiguration{policies},
	}.install(ctx, c, dir.path(keysDir+"/policy"))
	if err != nil {
		return err
	}
	ca, err := os.ReadFile(filepath.Join(webhooks.CertDir, certs.CAFile))
	if err != nil {
		return err
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", net.JoinHostPort(apiserver.Host, "0"))
	if err != nil {
		return err
	}
	options := policy.Options{Server: server.Options{Listener: listener, CertDir: webhooks.CertDir}}
	options.Runtime.Metrics.BindAddress, options.Runtime.WebhookServer = "0", webhook.NewServer(webhooks)
	extension, err := policy.New(ctx, config, options)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	running.Go(func() error { return extension.Start(ctx) })

	registration := &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{Name: policy.DefaultExtensionConfig, Labels: map[string]string{ownLabel: "true"}},
		Spec: runtimev1.ExtensionConfigSpec{
			ClientConfig:      runtimev1.ClientConfig{URL: "https://" + listener.Addr().String(), CABundle: ca},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{runtimev1.LifecycleHooksLabel: runtimev1.LifecycleHooksEnabled}},
		},
	}
	if err := await(ctx, func(context.Context) error { return extension.Ready() }); err != nil {
		return err
	}
	if err := createOrReplace(ctx, c, registration); err != nil {
		return err
	}
	fmt.Fprintln(out, "Serving HookPolicies. Their Jobs get no Pods here, because there is no kubelet")
	return await(ctx, func(ctx context.Context) error {
		err := c.Get(ctx, client.ObjectKeyFromObject(registration), registration)
		discovered := meta.FindStatusCondition(registration.Status.Conditions, runtimev1.DiscoveredCondition)
		if err == nil && (discovered == nil || discovered.Status != metav1.ConditionTrue || discovered.ObservedGeneration != registration.Generation) {
			return errors.New("the policy extension has not been discovered yet")
		}
		return err
	})
}

// unregisterPolicies removes what an earlier run with policies has registered, because every Cluster would wait for it.
// The HookPolicies and HookRuns stay. So do the webhooks, which refuse changes to them until they are served again.
func unregisterPolicies(ctx context.Context, c client.Client, out io.Writer) error {
	registration := &runtimev1.ExtensionConfig{}
	err := c.Get(ctx, client.ObjectKey{Name: policy.DefaultExtensionConfig}, registration)
	if apierrors.IsNotFound(err) || err == nil && registration.Labels[ownLabel] == "" {
		return nil
	}
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "HookPolicies are kept, but have no effect until the sandbox runs with --policies again")
	return c.Delete(ctx, registration)
}

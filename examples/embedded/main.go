// Command embedded is an operator that serves a hook from its existing webhook server.
// The extension shares the operator's port, certificate, Service, account and cache.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	hooksv1 "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

const costCenterLabel = "example.com/cost-center"

func main() {
	var options webhook.Options
	flag.StringVar(&options.Host, "webhook-host", "", "Address to listen on")
	flag.IntVar(&options.Port, "webhook-port", 9443, "Port to listen on")
	flag.StringVar(&options.CertDir, "webhook-cert-dir", "", "Directory with tls.crt and tls.key")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), options); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options webhook.Options) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		WebhookServer: webhook.NewServer(options),
		Metrics:       metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	if err := mountExtension(manager); err != nil {
		return err
	}
	return manager.Start(ctx)
}

// mountExtension is all that an operator has to add.
func mountExtension(manager ctrl.Manager) error {
	catalog := runtimecatalog.New()
	if err := hooksv1.AddToCatalog(catalog); err != nil {
		return err
	}
	extension, err := server.New(server.Options{Catalog: catalog})
	if err != nil {
		return err
	}
	// The path is the ExtensionConfig's spec.clientConfig.service.path.
	manager.GetWebhookServer().Register("/hooks/", extension)
	gate := costCenterGate{manager.GetClient()}
	return server.Handle(extension, "cost-center", hooksv1.BeforeClusterCreate, gate.check, server.HandlerOptions{})
}

// costCenterGate blocks the creation of a Cluster until its namespace has a cost center label.
type costCenterGate struct{ reader client.Reader }

func (g costCenterGate) check(ctx context.Context, req *hooksv1.BeforeClusterCreateRequest, resp *hooksv1.BeforeClusterCreateResponse) error {
	namespace := &corev1.Namespace{}
	if err := g.reader.Get(ctx, client.ObjectKey{Name: req.Cluster.Namespace}, namespace); err != nil {
		return err
	}
	if namespace.Labels[costCenterLabel] == "" {
		resp.RetryAfterSeconds, resp.Message = 5, "the namespace needs the label "+costCenterLabel
	}
	return nil
}

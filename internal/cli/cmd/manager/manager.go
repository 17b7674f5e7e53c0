// Package manager is the command that runs the controller-manager.
package manager

import (
	"github.com/spf13/cobra"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // for --logging-format=json
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/manager"
)

// New returns the command.
func New() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "manager",
		Short: "Run the controller-manager",
		Long: `Discovers the extensions that ExtensionConfigs register, and calls their lifecycle hooks for the
Clusters of namespaces labelled sdk.runtime.cluster.x-k8s.io/lifecycle-hooks=enabled.

If this project's ExtensionConfig CRD is installed, the manager writes the status of ExtensionConfigs.
If the CRD of upstream Cluster API is installed, it only reads them.`,
		Example: "  runtime-sdk manager --leader-elect --webhook-cert-dir /etc/webhook-certs",
		Args:    cobra.NoArgs,
	}
	kubeconfig, f := cli.AddKubeconfigFlags(cmd), addFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := logsv1.ValidateAndApply(f.logging, nil); err != nil {
			return cli.Usagef("%w", err)
		}
		defer klog.Flush()
		log.SetLogger(klog.Background())
		options, err := f.options()
		if err != nil {
			return cli.Usagef("%w", err)
		}
		config, err := kubeconfig.Load()
		if err != nil {
			return err
		}
		config.QPS, config.Burst, config.UserAgent = f.qps, f.burst, "runtime-sdk-manager"

		ctx := cmd.Context()
		m, err := manager.New(ctx, config, options)
		if err == nil {
			return m.Start(ctx)
		}
		if ctx.Err() != nil {
			return nil // it was asked to stop while it waited
		}
		return err
	}
	return cmd
}

// Package sandbox is the command that runs a management cluster on loopback.
package sandbox

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/sandbox"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// New returns the command.
func New() *cobra.Command {
	var (
		options sandbox.Options
		resolve []string
	)
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run etcd, kube-apiserver and the manager on loopback",
		Long: `Runs a real API server with the ExtensionConfig and Cluster CRDs and the manager, until it is interrupted.
Lifecycle hooks are on in the namespace default. It writes DIR/kubeconfig and DIR/bin/kubectl, and then prints
a line that starts with Ready. Run it again with the same DIR to resume with the same data.

If etcd or kube-apiserver exits, the sandbox says so and exits with status 1. If the sandbox is killed, they end with it.

etcd, kube-apiserver and kubectl come from $KUBEBUILDER_ASSETS, or are fetched once into the user's cache.`,
		Example: "  runtime-sdk sandbox --dir .sandbox\n  KUBECONFIG=.sandbox/kubeconfig .sandbox/bin/kubectl get extensionconfigs",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var err error
			if options.Dial, err = transport.Resolver(resolve); err != nil {
				return cli.Usagef("%w", err)
			}
			options.Out = cmd.OutOrStdout()
			if err = sandbox.Run(cmd.Context(), options); errors.Is(err, sandbox.ErrUnusableDir) {
				return cli.Usagef("%w", err)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&options.Dir, "dir", ".sandbox", "Directory for the sandbox's data, logs and kubeconfig")
	cmd.Flags().StringArrayVar(&resolve, "resolve", nil, "Reach an extension's HOST:PORT at another address, as HOST:PORT:ADDR:PORT; can be repeated")
	cmd.Flags().BoolVar(&options.Policies, "policies", false, "Also run and register the extension that serves HookPolicies; its Jobs get no Pods")
	_ = cmd.MarkFlagDirname("dir")
	return cmd
}

// Command extension is the sample extension. It serves every hook: see README.md.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/hookcatalog"
)

type options struct {
	server     server.Options
	selfSigned bool
	names      []string
	configMap  string
	kubeconfig *cli.Kubeconfig
}

func main() { cli.Main(newCommand()) }

func newCommand() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:           "test-extension",
		Short:         "Serve every hook, with lifecycle answers from a ConfigMap",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context()) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.server.Addr, "addr", ":9443", "Address to listen on")
	flags.StringVar(&o.server.CertDir, "cert-dir", "", "Folder with tls.crt and tls.key")
	flags.BoolVar(&o.selfSigned, "self-signed", false, "Write tls.crt, tls.key and ca.crt for loopback into --cert-dir, if they are missing")
	flags.StringArrayVar(&o.names, "self-signed-name", nil, "A further DNS name for that certificate; can be repeated")
	flags.StringVar(&o.server.ClientCAFile, "client-ca-file", "", "Require a client certificate from one of these CAs")
	flags.DurationVar(&o.server.DrainDelay, "drain-delay", 0, "How long to go on serving after SIGTERM; about 5s behind a Service")
	flags.StringVar(&o.configMap, "configmap", "", "NAMESPACE/NAME of the ConfigMap with the lifecycle answers (default: none, and no API server is contacted)")
	flags.StringVar(&o.server.RecordDir, "record-dir", "", "Record each distinct request into this folder, for runtime-sdk diff")
	o.kubeconfig = cli.AddKubeconfigFlags(cmd)
	_ = cmd.MarkFlagRequired("cert-dir")
	return cmd
}

func (o *options) run(ctx context.Context) error {
	api, err := connect(o.kubeconfig, o.configMap)
	if err != nil {
		return err
	}
	if o.selfSigned {
		if err := certs.SelfSign(o.server.CertDir, o.names...); err != nil {
			return fmt.Errorf("writing a self-signed certificate: %w", err)
		}
	}
	o.server.Catalog = hookcatalog.New()
	srv, err := server.New(o.server)
	if err != nil {
		return cli.Usagef("%w", err)
	}
	if err := errors.Join(handleLifecycle(srv, api), handleTopology(srv), handleUpdates(srv, api)); err != nil {
		return err
	}
	return srv.Start(ctx)
}

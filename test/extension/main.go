// Command extension is the sample extension. It serves every hook: see README.md.
// It imports only public packages, so you can copy it into a module of your own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"

	runtimecatalog "github.com/capi-runtime/runtime-sdk/exp/runtime/catalog"
	sdkhooks "github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/sdk/v1alpha1"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks/api/v1alpha2"
	"github.com/capi-runtime/runtime-sdk/exp/runtime/server"
)

type options struct {
	server                  server.Options
	selfSigned              bool
	selfSignedNames         []string
	configMap               string
	kubeconfig, kubeContext string
	metricsAddr             string
}

// usageError is a mistake in the flags. It makes the program exit with status 2.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	o, err := parseFlags()
	if err == nil {
		err = o.run(ctx)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return
	}
	fmt.Fprintln(os.Stderr, "Error:", err)
	if errors.As(err, &usageError{}) {
		os.Exit(2)
	}
	os.Exit(1)
}

func parseFlags() (*options, error) {
	o, flags := &options{}, pflag.NewFlagSet("test-extension", pflag.ContinueOnError)
	flags.SetOutput(os.Stdout)
	flags.StringVar(&o.server.Addr, "addr", ":9443", "Address to listen on")
	flags.StringVar(&o.server.CertDir, "cert-dir", "", "Directory with tls.crt and tls.key (required)")
	flags.BoolVar(&o.selfSigned, "self-signed", false, "Write tls.crt, tls.key and ca.crt for loopback into --cert-dir, if they are missing")
	flags.StringArrayVar(&o.selfSignedNames, "self-signed-name", nil, "Another DNS name for the self-signed certificate; can be repeated")
	flags.StringVar(&o.server.ClientCAFile, "client-ca-file", "", "Require a client certificate from one of these CAs")
	flags.DurationVar(&o.server.DrainDelay, "drain-delay", 0, "How long to keep serving after SIGTERM; use about 5s behind a Service")
	flags.StringVar(&o.configMap, "configmap", "", "NAMESPACE/NAME of the ConfigMap with the lifecycle responses (default: none, and no API server is contacted)")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "Path to a kubeconfig (default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount)")
	flags.StringVar(&o.kubeContext, "context", "", "Context of the kubeconfig to use")
	flags.StringVar(&o.server.RecordDir, "record-dir", "", "Record each distinct request into this directory, for runtime-sdk diff")
	flags.StringVar(&o.metricsAddr, "metrics-addr", "", "Address on which to serve /metrics over plain HTTP (default: none)")
	flags.Int64Var(&o.server.MaxRequestMemory, "max-request-memory", 0, "Bytes that the requests in progress can use together (default: 96 MiB)")
	logFlags := flag.NewFlagSet("klog", flag.ContinueOnError)
	klog.InitFlags(logFlags)
	flags.AddGoFlag(logFlags.Lookup("v"))

	switch err := flags.Parse(os.Args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return nil, err
	case err != nil:
		return nil, usageError{err}
	case flags.NArg() > 0:
		return nil, usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
	case o.server.CertDir == "":
		return nil, usageError{errors.New("--cert-dir is required")}
	}
	return o, nil
}

func (o *options) run(ctx context.Context) error {
	api, err := connect(o.kubeconfig, o.kubeContext, o.configMap)
	if err != nil {
		return usageError{err}
	}
	if o.selfSigned {
		if err := writeSelfSigned(o.server.CertDir, o.selfSignedNames); err != nil {
			return fmt.Errorf("writing a self-signed certificate: %w", err)
		}
	}
	o.server.Catalog = runtimecatalog.New()
	// v1alpha2 also adds v1alpha1, the version that upstream Cluster API calls.
	if err := errors.Join(v1alpha2.AddToCatalog(o.server.Catalog), sdkhooks.AddToCatalog(o.server.Catalog)); err != nil {
		return err
	}
	if o.metricsAddr != "" {
		if o.server.Metrics, err = newMetrics(); err != nil {
			return err
		}
	}
	srv, err := server.New(o.server)
	if err != nil {
		return usageError{err}
	}
	srv.Use(logCalls)
	if err := errors.Join(handleLifecycle(srv, api), handleMachines(srv, api), handleTopology(srv), handleUpdates(srv, api)); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return srv.Start(ctx) })
	if o.metricsAddr != "" {
		group.Go(func() error { return serveMetrics(ctx, o.metricsAddr) })
	}
	return group.Wait()
}
